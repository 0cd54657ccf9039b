import json

import cv2
import numpy as np
import pytest

from gatepilot_bringup.cli import main
from gatepilot_core.clock import SECOND
from support.bags import FRAMES, START, flight, on, write_bag


@pytest.fixture
def run(capsys):
    def command(*arguments, status=0):
        assert main(list(map(str, arguments))) == status
        return capsys.readouterr()

    return command


@pytest.fixture
def bag(tmp_path):
    """30 frames, less a dropout of three, and one of them corrupt."""
    entries = [e for e in flight() if e.topic != FRAMES or not SECOND < e.time_ns - START < 1.35 * SECOND]
    on(FRAMES, entries)[5].message.data = np.zeros(9, np.uint8)
    return write_bag(tmp_path / "bags" / "monday", entries)


def test_dataset_ends_by_counting_frames_by_reason(run, bag, tmp_path):
    out = run("dataset", bag.parent, "--out", tmp_path / "data", "--keep", ":2.45").out
    assert out.endswith("kept 21 frames in 1 new flight, dropped 6 (5 outside the times given, 1 corrupt)\n")
    assert "already in the dataset" in run("dataset", bag, "--out", tmp_path / "data", "--keep", ":2.45").out


def test_a_bad_bag_fails_the_run_but_costs_no_other_bag(run, bag, tmp_path):
    (bag.parent / "download.bag").write_text("<html>")
    out, err = run("dataset", bag.parent, "--out", tmp_path / "data", status=1)
    assert "download.bag: not converted: is not a rosbag" in err
    assert "kept 26 frames" in out


def test_inspect_gives_a_bags_topics_rates_and_gaps(run, bag):
    summary = json.loads(run("inspect", bag, "--json").out)
    _, frames, odometry = summary["topics"]
    assert (summary["messages"], summary["problems"]) == (27 + 16 + 1, [])
    assert (frames["gaps"], frames["longest_gap_s"], frames["first_frame"]) == (1, 0.4, "64x48 rgb8")
    assert (odometry["rate_hz"], odometry["gaps"], odometry["stamp_lag_s"]) == (5, 0, 0)
    assert FRAMES in run("inspect", bag).out


def test_inspect_is_never_silent_about_messages_that_it_could_not_read(run, bag):
    file = bag / "monday.mcap"
    file.write_bytes(file.read_bytes()[:100_000])
    out, err = run("inspect", bag, "--json")
    assert f"it declares 44 messages, but only {json.loads(out)['messages']} could be read" in err


def test_inspect_gives_a_datasets_label_ranges(run, bag, tmp_path):
    run("dataset", bag, "--out", tmp_path / "data")
    summary = json.loads(run("inspect", tmp_path / "data", "--json").out)
    altitude = summary["labels"]["altitude"]
    assert (summary["frames"], altitude["min"], altitude["max"], "gate_x" in summary["labels"]) == (26, 1, 1.29, False)
    assert "altitude" in run("inspect", tmp_path / "data").out


def test_inspect_gives_what_a_model_sees(run):
    summary = json.loads(run("inspect", "cmvae", "--json").out)
    assert (summary["kind"], summary["view"]["width"], summary["outputs"]) == (
        "model",
        64,
        ["command", "gate", "decoded"],
    )
    assert "64x64" in run("inspect", "cmvae").out


@pytest.mark.parametrize("converted", [False, True])
def test_a_contact_sheet_runs_from_the_first_frame_to_the_last(run, bag, tmp_path, converted):
    run("dataset", bag, "--out", tmp_path / "data")
    run("inspect", tmp_path / "data" if converted else bag, "--sheet", tmp_path / "sheet.png")
    blue = cv2.imread(str(tmp_path / "sheet.png"))[..., 0]  # 250 less the frame's number
    np.testing.assert_allclose((blue[80, 100], blue[-130, -180]), (250, 221), atol=3)


def test_inspect_names_a_path_that_is_not_there(run, tmp_path):
    assert "nothing does not exist" in run("inspect", tmp_path / "nothing", status=1).err
