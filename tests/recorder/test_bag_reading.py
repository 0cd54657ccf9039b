import random
import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from gatepilot_core.errors import GatepilotError
from gatepilot_recorder.bags.bag import Bag
from gatepilot_recorder.bags.paths import find_bags
from gatepilot_recorder.conversion.convert import Converter
from support.bags import flight, write_bag

PUBLIC = Path(__file__).parents[3] / "shared" / "bags"
PUBLIC_COUNTS = {
    **{f"ctu_vras/{name}.bag": 4 for name in ("raw", "compressed")},
    **{f"ctu_vras/{name}.bag": 1 for name in ("compressedDepth", "zero_twist", "zero_twist_stamped")},
    **{
        f"rosbag2/{storage}/{name}": count
        for storage in ("mcap", "sqlite3")
        for name, count in {
            "talker": 20,
            "wbag": 6074,
            "reindex_test_bags/multiple_files": 3177,
            "cdr_test": 7,
            "bag_with_topics_and_service_events": 10,
        }.items()
    },
    **{f"rosbag2/zstd/file_compression{ending}": 775 for ending in ("", "_with_metadata")},
    **{f"rosbag2/zstd/message_compression{ending}": 1127 for ending in ("", "_with_metadata")},
    **{f"rosbag_js/example-{name}.bag": 8647 for name in ("bz2", "lz4")},
    **{f"rosbags_rs/test_bag_{storage}": 188 for storage in ("mcap", "sqlite3")},
    "rosbag2/empty_bag": 0,
    "rosbag_js/example-unsorted-chunks.bag": 3,
    "rosbag_js/no-messages.bag": 0,
    "ros2bag_tools/images.bag": 3,
    "plotjuggler/rosbag2_test": 3 * 1565,
}
KINDS = [
    *(("mcap", compression) for compression in (None, "storage", "file", "message")),
    *(("sqlite3", compression) for compression in (None, "file", "message")),
    *(("ros1", compression) for compression in (None, "bz2", "lz4")),
]
public = pytest.mark.skipif(not PUBLIC.is_dir(), reason="the public bags are not here")


def read(path):
    with Bag(path) as bag:
        return [(record.topic.name, record.time_ns, record.read()) for record in bag.records()], bag.problems


def storage_file(bag):
    return bag if bag.is_file() else next(file for file in bag.iterdir() if file.name != "metadata.yaml")


def noisy_flight():
    noise = np.random.default_rng(0)
    return flight(draw=lambda _: noise.integers(0, 256, (96, 128, 3), np.uint8))


@public
@pytest.mark.parametrize(("name", "count"), PUBLIC_COUNTS.items())
def test_a_public_bag_is_read_whole(name, count):
    records, problems = read(PUBLIC / name)
    assert (len(records), problems) == (count, [])
    if not name.startswith(("ctu_vras", "rosbag_js")):
        assert all(data.startswith(b"\0\1") for *_, data in records), "a payload is still compressed"


@public
def test_every_public_bag_is_found():
    assert sorted(find_bags(PUBLIC)) == sorted(PUBLIC / name for name in PUBLIC_COUNTS)


@pytest.mark.parametrize(("kind", "compression"), KINDS)
def test_messages_equal_those_that_rosbags_reads(tmp_path, kind, compression):
    path = write_bag(tmp_path / ("a.bag" if kind == "ros1" else "a"), flight(), kind, compression)
    with AnyReader([path]) as reader:
        expected = [(connection.topic, time_ns, bytes(data)) for connection, time_ns, data in reader.messages()]
    records, problems = read(path)
    assert (sorted(records), problems) == (sorted(expected), [])


@pytest.mark.parametrize(("kind", "compression"), KINDS)
def test_a_bag_that_is_cut_off_gives_what_came_before_and_says_so(tmp_path, kind, compression):
    path = write_bag(tmp_path / ("a.bag" if kind == "ros1" else "a"), noisy_flight(), kind, compression)
    whole, _ = read(path)
    file = storage_file(path)
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 3 // 4 + 77])
    (path / "metadata.yaml").unlink() if path.is_dir() else None
    records, problems = read(path)
    assert len(records) > len(whole) // 2
    assert records == whole[: len(records)]
    assert "cut off" in problems[0]


def test_a_ros1_bag_whose_recorder_was_killed_is_read_from_its_open_chunk(tmp_path):
    path = write_bag(tmp_path / "a.bag", flight(0.3), "ros1")
    whole, _ = read(path)
    data = bytearray(path.read_bytes())
    index_field, chunk_data = data.index(b"index_pos=") + 10, data.index(b"size=") + 9
    chunk = data.index(b"compression=none")
    chunk_data = max(chunk_data, chunk + 16, data.index(b"op=\x05") + 4)
    size = int.from_bytes(data[chunk_data : chunk_data + 4], "little")
    data[index_field : index_field + 8], data[chunk_data : chunk_data + 4] = bytes(8), bytes(4)
    (tmp_path / "b.bag.active").write_bytes(data[: chunk_data + 4 + size])
    records, problems = read(tmp_path / "b.bag.active")
    assert records == whole
    assert "never closed" in problems[0]


def test_messages_still_in_a_write_ahead_log_are_read_and_the_bag_is_left_alone(tmp_path):
    path = write_bag(tmp_path / "a", flight(1), "sqlite3")
    before, _ = read(path)
    database = sqlite3.connect(storage_file(path))
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("INSERT INTO messages (topic_id, timestamp, data) SELECT topic_id, timestamp, data FROM messages")
    database.commit()
    crashed = shutil.copytree(path, tmp_path / "crashed")
    database.close()
    files = {file: file.read_bytes() for file in crashed.iterdir()}
    assert read(crashed) == (2 * before, [])
    assert {file: file.read_bytes() for file in crashed.iterdir()} == files


def test_a_damaged_chunk_costs_only_its_own_messages(tmp_path):
    path = write_bag(tmp_path / "a.bag", noisy_flight(), "ros1", "bz2")
    whole, _ = read(path)
    data = bytearray(path.read_bytes())
    start = data.index(b"BZh", len(data) // 2) + 500
    data[start : start + 100] = bytes(100)
    path.write_bytes(data)
    records, problems = read(path)
    assert records[-1] == whole[-1]
    assert "is damaged" in problems[0]
    assert problems[1] == f"it declares {len(whole)} messages, but only {len(records)} could be read"


def test_a_missing_part_of_a_split_bag_is_named(tmp_path):
    path = write_bag(tmp_path / "a", flight(1))
    metadata = path / "metadata.yaml"
    metadata.write_text(metadata.read_text().replace("  - a.mcap\n", "  - a.mcap\n  - a_1.mcap\n"))
    assert read(path)[1] == ["a_1.mcap is listed in metadata.yaml, but missing"]


def test_the_parts_of_a_split_bag_are_read_in_number_order(tmp_path):
    entries = flight(1.2)
    (tmp_path / "split").mkdir()
    for part, entry in enumerate(entries):
        storage_file(write_bag(tmp_path / str(part), [entry])).rename(tmp_path / "split" / f"run_{part}.mcap")
    assert read(tmp_path / "split") == read(write_bag(tmp_path / "whole", entries))


def test_loose_files_in_a_folder_are_bags_of_their_own(tmp_path):
    names = ["monday.mcap", "run_0.bag", "run_1.bag", "tuesday.mcap"]
    for name in names:
        (tmp_path / name).touch()
    assert sorted(path.name for path in find_bags(tmp_path)) == names
    with pytest.raises(GatepilotError, match="holds 4 bags"):
        Bag(tmp_path)


@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>"])
def test_a_file_that_is_no_bag_is_refused(tmp_path, content):
    (tmp_path / "a.bag").write_bytes(content)
    with pytest.raises(GatepilotError, match="is not a rosbag"):
        read(tmp_path / "a.bag")


@pytest.mark.parametrize(("kind", "compression"), KINDS)
def test_damage_anywhere_ends_in_a_dataset_or_a_message(tmp_path, kind, compression):
    entries = flight(1, draw=lambda n: np.full((6, 8, 3), n, np.uint8))
    path = write_bag(tmp_path / ("a.bag" if kind == "ros1" else "a"), entries, kind, compression)
    file, chance = storage_file(path), random.Random(0)
    sound = file.read_bytes()
    for attempt in range(25):
        data = bytearray(sound)
        for _ in range(4):
            start = chance.randrange(len(data))
            data[start : start + 6] = chance.randbytes(6)
        file.write_bytes(data)
        outcome = Converter(tmp_path / f"out{attempt}").add(path)
        assert outcome.kept or outcome.error
