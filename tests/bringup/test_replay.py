import csv
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from bringup.golden.update import REPLAY, ROWS
from gatepilot_bringup.cli import main
from gatepilot_bringup.replay.table import COLUMNS
from gatepilot_core.clock import SECOND
from gatepilot_core.geometry import Attitude
from gatepilot_core.state import Command, DroneState
from gatepilot_safety.limits import Limits
from support.bags import FRAMES, ODOM, START, flight, on, picture, restamp, stamp, write_bag

SPOT = Path(__file__).parents[3] / "shared" / "bags" / "ctu_vras" / "raw.bag"
POLICY = [f"policy_{name}" for name in Command._fields]


def textured(number):
    """With edges, so that the lens does not seem covered."""
    return np.roll(picture(number), (number + 7, 2 * number + 9), axis=(0, 1))


def footage(seconds=2, fps=30, **options):
    return flight(seconds, fps, draw=textured, **options)


def read_rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path, rows, encoding="utf-8"):
    with path.open("w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, COLUMNS)
        writer.writeheader()
        writer.writerows(rows)
    return str(path)


def numbers(rows, names):
    return np.array([[float(row[name]) for name in names] for row in rows])


def modes(rows):
    return [row["state"].partition(":")[0] for row in rows]


@pytest.fixture
def replay(tmp_path):
    def run(bag, *flags, status=0):
        out = tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"
        bag = bag if isinstance(bag, Path) else write_bag(out.with_suffix(""), bag)
        assert main(["replay", str(bag), "--model", "cmvae", "--out", str(out), *flags]) == status
        return read_rows(out)

    return run


def test_the_golden_replay_is_unchanged(capsys):
    assert main([*REPLAY, "--against", str(ROWS)]) == 0, (
        f"{capsys.readouterr().out}If that is meant, run: python tests/bringup/golden/update.py"
    )
    assert {"flying", "holding"} <= set(modes(read_rows(ROWS)))


def test_two_runs_give_the_same_bytes_and_load_no_ros(tmp_path):
    code = "import sys; from gatepilot_bringup.cli import main; sys.exit(main() or 'rclpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code, *REPLAY, "--out", tmp_path / "a.csv"], check=True)
    assert main([*REPLAY, "--out", str(tmp_path / "b.csv")]) == 0
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()


def test_the_filter_engages_at_once_and_its_columns_keep_the_limits(replay):
    entries = footage(motion=lambda seconds: DroneState(stamp(seconds), np.array([0, 0, 1.5]), Attitude(), np.zeros(3)))
    rows, limits = replay(entries), Limits()
    assert [int(row["stamp_ns"]) for row in rows] == [entry.time_ns for entry in on(FRAMES, entries)]
    assert set(modes(rows)) == {"flying"}
    filtered = numbers(rows, Command._fields)
    assert np.abs(filtered).max() > 0.05
    for column, axis in zip(filtered.T, (limits.vx, limits.vy, limits.vz, limits.yaw_rate), strict=True):
        assert axis.min - 1e-6 <= column.min() <= column.max() <= axis.max + 1e-6
        assert np.abs(np.diff(column)).max() <= max(axis.acceleration, axis.deceleration) / 30 + 1e-5


def test_stamps_and_order_change_nothing_but_the_stamp_column(replay):
    entries = footage(1)
    for entry in on(FRAMES, entries):
        restamp(entry, 0)
    for entry in on(ODOM, entries):
        restamp(entry, entry.time_ns - 10**6 * SECOND)
    assert replay(entries[::-1]) == replay(footage(1))


def test_a_bad_frame_has_a_row_that_says_why(replay):
    entries = footage(1)
    on(FRAMES, entries)[10].message.data = np.zeros(30, np.uint8)
    rows = replay(entries)
    assert modes(rows) == ["flying"] * 10 + ["bad frame"] + ["flying"] * 19
    assert "holds 30" in rows[10]["state"]
    assert [rows[10][name] for name in POLICY] == [""] * 4


def test_a_bag_of_bad_frames_fails_and_names_the_cause(replay, capsys):
    entries = footage(0.2)
    for entry in on(FRAMES, entries):
        entry.message.encoding = "h264"
    assert len(replay(entries, status=1)) == 6
    assert "unknown image encoding 'h264'" in capsys.readouterr().err


def test_the_filter_stops_in_a_long_gap_and_engages_again_after_it(replay):
    entries = footage(1) + [entry for entry in footage(1) if entry.topic in (FRAMES, ODOM)]
    for entry in entries[len(footage(1)) :]:
        entry.time_ns += 10**6 * SECOND
        restamp(entry, entry.time_ns)
    assert modes(replay(entries))[-20:] == ["flying"] * 20


@pytest.mark.parametrize(
    ("entries", "note"),
    [(lambda: on(FRAMES, footage(1)), "taken to hover"), (lambda: footage(3, fps=5), "frame_timeout is raised")],
)
def test_footage_that_could_not_be_flown_on_is_replayed_with_a_note(replay, capsys, entries, note):
    assert set(modes(replay(entries()))) == {"flying"}
    assert note in capsys.readouterr().err


def test_of_several_cameras_the_one_with_most_frames_is_chosen_and_named(replay, capsys):
    entries = footage(1)
    entries += [replace(entry, topic="/a/image_raw") for entry in on(FRAMES, entries)[:5]]
    assert len(replay(entries)) == 30
    assert f"chose {FRAMES}; --camera-topic can name another: /a/image_raw" in capsys.readouterr().err
    assert len(replay(entries, "--camera-topic", "/a/image_raw")) == 5


@pytest.mark.skipif(not SPOT.exists(), reason="the public bags are not here")
def test_a_public_bag_with_four_cameras_replays_its_colour_one(replay, capsys):
    assert [row["stamp_ns"] for row in replay(SPOT)] == ["1648052479616566426"]
    assert "chose /spot/camera/hand_color/image" in capsys.readouterr().err


def test_against_names_the_first_frames_that_differ_past_the_tolerance(tmp_path, capsys):
    rows = read_rows(ROWS)
    for row in rows[3:]:
        row["vy"] = float(row["vy"]) + 0.01
    old = write_rows(tmp_path / "old.csv", rows)
    assert main([*REPLAY, "--against", old]) == 1
    verdict, first, *rest = capsys.readouterr().out.splitlines()[1:]
    assert f": {len(rows) - 3}." in verdict
    assert first.startswith(f"  frame 4 (stamp {rows[3]['stamp_ns']}): vy was ")
    assert len(rest) == 4
    assert main([*REPLAY, "--against", old, "--tolerance", "0.02"]) == 0


@pytest.mark.parametrize(
    ("change", "told"),
    [
        (lambda rows: rows.pop(5), "frame 6 (stamp"),
        (lambda rows: rows.pop(), "is not in old.csv"),
        (lambda rows: rows.append({**rows[0], "stamp_ns": 2 * START}), "is only in old.csv"),
        (lambda rows: rows[7].update(state="idle: stopped"), "state was 'idle: stopped'"),
        (lambda rows: rows[7].update(policy_vx="nan"), "policy_vx was nan"),
        (lambda rows: rows[7].update(policy_vx=""), "policy_vx was empty"),
    ],
)
def test_against_misses_no_kind_of_difference(tmp_path, capsys, change, told):
    rows = read_rows(ROWS)
    change(rows)
    assert main([*REPLAY, "--against", write_rows(tmp_path / "old.csv", rows, "utf-8-sig")]) == 1
    out = capsys.readouterr().out
    assert told in out
    assert ": 1. The first" in out


def test_an_old_file_that_a_spreadsheet_rounded_is_refused_by_line(tmp_path, capsys):
    rows = [{**row, "stamp_ns": "1.7E+18"} for row in read_rows(ROWS)]
    assert main([*REPLAY, "--against", write_rows(tmp_path / "old.csv", rows)]) == 1
    assert "line 2: '1.7E+18'" in capsys.readouterr().err


def test_the_old_file_is_never_overwritten_by_its_own_comparison(tmp_path, capsys):
    old = write_rows(tmp_path / "old.csv", read_rows(ROWS)[:3])
    assert main([*REPLAY, "--against", old, "--out", old]) == 1
    assert "would overwrite" in capsys.readouterr().err
    assert len(read_rows(Path(old))) == 3
