import math
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from gatepilot_core import dataset
from gatepilot_core.camera import Calibration, CameraSettings
from gatepilot_core.dataset import LABELS, Flight, FlightInfo, Sample, open_dataset, write_flight
from gatepilot_core.errors import GatepilotError
from gatepilot_core.geometry import Attitude
from gatepilot_core.images import decode_compressed, encode_png
from gatepilot_core.state import Command, DroneState, GatePose

# Written once from INFO and SAMPLES. Every later release must open it, so it is never written again.
FORMAT_1 = Path(__file__).parent / "data" / "dataset_format_1"

LENS = Calibration(width=8, height=6, fx=7, fy=7.5, cx=3.5, cy=2.5, distortion=(-0.25, 0.125, 0, 0, 0))
INFO = FlightInfo(calibration=LENS, camera=CameraSettings(pitch_deg=-15), source={"bag": "example"})
STAMP = 1_700_000_000_123_456_789
NORTHBOUND = DroneState(STAMP, np.array([5, 6, 1.5]), Attitude(0.125, 0.25, math.pi / 2), np.array([-1, 2, 0.5]), 0.75)
ORANGE = encode_png(np.full((6, 8, 3), (255, 128, 0), np.uint8))
SAMPLES = [Sample(STAMP, ORANGE, NORTHBOUND, Command(1, 2, 3, 4), GatePose(5, 6, 7, -1)), Sample(STAMP + 1, ORANGE)]
EXPECTED = {
    **{
        "vx": 2,
        "vy": 1,
        "vz": 0.5,
        "yaw_rate": 0.75,
        "altitude": 1.5,
        "roll": 0.125,
        "pitch": 0.25,
        "yaw": math.pi / 2,
    },
    **{"command_vx": 1, "command_vy": 2, "command_vz": 3, "command_yaw_rate": 4},
    **{"gate_x": 5, "gate_y": 6, "gate_z": 7, "gate_yaw": -1},
}


@pytest.mark.parametrize("stored", [True, False], ids=["stored format 1", "just written"])
def test_a_dataset_gives_back_what_was_written(tmp_path, stored):
    write_flight(tmp_path / "flight.parquet", INFO, SAMPLES)
    (flight,) = open_dataset(FORMAT_1 if stored else tmp_path)
    assert (flight.info.calibration, flight.info.camera, flight.info.source) == (LENS, INFO.camera, INFO.source)
    assert flight.stamps().tolist() == [STAMP, STAMP + 1]
    np.testing.assert_allclose(flight.labels(EXPECTED), [list(EXPECTED.values()), [math.nan] * 16], atol=1e-6)
    assert [tuple(decode_compressed(image).rgb()[0, 0]) for image in flight.images()] == [(255, 128, 0)] * 2


def test_plain_parquet_readers_take_the_folder_as_one_table_with_nulls_for_the_unknown(tmp_path):
    for name in "ab":
        write_flight(tmp_path / f"{name}.parquet", INFO, SAMPLES)
    (tmp_path / ".c.parquet.1.partial").write_bytes(b"left by a power cut")
    table = pq.read_table(tmp_path)
    assert table.column_names == ["stamp_ns", "image", *LABELS]
    assert table["vx"].to_pylist() == [2, None, 2, None]
    assert table["image"][0].as_py() == {"bytes": ORANGE, "path": None}
    assert len(open_dataset(tmp_path)) == 2


def test_pictures_are_stored_in_groups_that_fit_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(dataset, "GROUP_BYTES", 30)
    images = [bytes([n]) * 10 for n in range(8)]
    assert write_flight(tmp_path / "a.parquet", INFO, map(Sample, range(8), images)) == 8
    flight = Flight(tmp_path / "a.parquet")
    assert pq.read_metadata(flight.path).num_row_groups == 3
    assert list(flight.images()) == [flight.image(row) for row in range(8)] == images


def test_a_flight_is_never_overwritten(tmp_path):
    write_flight(tmp_path / "a.parquet", INFO, SAMPLES)
    with pytest.raises(GatepilotError, match="exists already"):
        write_flight(tmp_path / "a.parquet", INFO, SAMPLES[:1])
    assert Flight(tmp_path / "a.parquet").rows == 2


def test_a_flight_that_is_interrupted_or_empty_leaves_no_file(tmp_path):
    def interrupted():
        yield from SAMPLES
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_flight(tmp_path / "a.parquet", INFO, interrupted())
    assert write_flight(tmp_path / "b.parquet", INFO, []) == 0
    assert list(tmp_path.iterdir()) == []


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    write_flight(tmp_path / "a.parquet", INFO.changed({"format_version": dataset.FORMAT_VERSION + 1}), SAMPLES)
    with pytest.raises(GatepilotError, match="upgrade gatepilot"):
        open_dataset(tmp_path)


def test_what_is_no_dataset_is_refused_by_name(tmp_path):
    with pytest.raises(GatepilotError, match="is not a dataset"):
        open_dataset(tmp_path)
    pq.write_table(pa.table({"price": [1]}), tmp_path / "foreign.parquet")
    (tmp_path / "cut.parquet").write_bytes((FORMAT_1 / "flight.parquet").read_bytes()[:-9])
    for name in ("foreign.parquet", "cut.parquet"):
        with pytest.raises(GatepilotError, match=f"{name} is not a whole flight file"):
            Flight(tmp_path / name)
