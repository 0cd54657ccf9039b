import resource
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from rosbags.highlevel import AnyReader

from gatepilot_core.clock import SECOND
from gatepilot_core.errors import GatepilotError
from gatepilot_recorder.bags.bag import Bag
from gatepilot_recorder.bags.messages import STRING
from gatepilot_recorder.bags.writer import BagWriter
from gatepilot_recorder.recording import MB, Message, RecorderSettings, Recording

# Adds a few small messages, far less than a chunk, and then only waits.
RECORD_AND_HANG = """
import sys, time
from gatepilot_recorder.recording import Message, RecorderSettings, Recording
recording = Recording(RecorderSettings(folder=sys.argv[1], min_free_mb=0))
for number in range(50):
    recording.add(Message("/count", "std_msgs/msg/String", number, bytes([0, 1, 0, 0, number])))
time.sleep(600)
"""


def message(number, size=8):
    return Message("/count", STRING, number * SECOND, bytes(size))


def record_to(folder, **settings):
    return Recording(RecorderSettings(folder=str(folder), **{"min_free_mb": 0, **settings}))


def read(path):
    with Bag(path) as bag:
        return [record.time_ns for record in bag.records()], bag.problems


def wait_until(condition):
    end = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.02)


def test_a_closed_recording_is_a_standard_bag(tmp_path):
    recording = record_to(tmp_path / "bag")
    for number in range(20):
        recording.add(message(number))
    recording.close()
    with AnyReader([tmp_path / "bag"]) as reader:
        assert [time_ns for _, time_ns, _ in reader.messages()] == [number * SECOND for number in range(20)]


def test_after_kill_9_what_was_recorded_is_readable(tmp_path):
    file = tmp_path / "bag" / "bag.mcap"
    with subprocess.Popen([sys.executable, "-c", RECORD_AND_HANG, file.parent]) as process:
        try:
            wait_until(lambda: file.exists() and file.stat().st_size and len(read(file)[0]) == 50)
        finally:
            process.kill()
    times, problems = read(file.parent)
    assert times == list(range(50))
    assert "never closed" in problems[0]


def test_a_failing_write_stops_the_recording_and_keeps_what_was_written(tmp_path):
    recording = record_to(tmp_path / "bag")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5 * MB // 2, limits[1]))  # writes then fail as on a full disk
    try:
        for number in range(40):
            recording.add(message(number, MB // 8))
        wait_until(lambda: recording.stopped)
        recording.add(message(40))
        recording.close()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    times, problems = read(tmp_path / "bag")
    assert times == [number * SECOND for number in range(19)]
    assert "cut off" in problems[0]


def test_a_nearly_full_disk_closes_the_bag_cleanly(tmp_path):
    recording = record_to(tmp_path / "bag", min_free_mb=10**12)
    wait_until(lambda: recording.stopped)
    recording.add(message(0))
    recording.close()
    assert "MB free" in recording.stopped
    assert read(tmp_path / "bag") == ([], [])


def test_a_stalled_disk_costs_frames_but_no_waiting_and_no_small_messages(tmp_path, monkeypatch):
    disk, write = threading.Event(), BagWriter.write
    monkeypatch.setattr(BagWriter, "write", lambda *arguments: disk.wait() and write(*arguments))
    recording = record_to(tmp_path / "bag", max_backlog_mb=2)
    for number in range(0, 40, 2):
        recording.add(message(number, MB // 4))
        recording.add(message(number + 1))
    disk.set()
    recording.close()
    numbers = [time_ns // SECOND for time_ns in read(tmp_path / "bag")[0]]
    assert (numbers, recording.dropped) == ([*range(16), *range(17, 40, 2)], 12)


def test_an_earlier_recording_is_never_overwritten(tmp_path):
    recordings = [record_to(tmp_path / "flights") for _ in range(3)]
    for number, recording in enumerate(recordings):
        recording.add(message(number))
        recording.close()
    assert [read(recording.path)[0] for recording in recordings] == [[0], [SECOND], [2 * SECOND]]


@pytest.mark.parametrize("folder", [__file__, Path(__file__) / "bag"])
def test_a_folder_that_cannot_be_made_is_refused_at_once(folder):
    with pytest.raises(GatepilotError, match=r"test_recording\.py"):
        record_to(folder)
