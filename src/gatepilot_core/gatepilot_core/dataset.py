"""The dataset format: a folder with one Parquet file for each flight."""

import json
import math
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gatepilot_core.camera import Calibration, CameraSettings
from gatepilot_core.errors import GatepilotError
from gatepilot_core.geometry import Attitude
from gatepilot_core.parameters import Parameters
from gatepilot_core.state import Command, DroneState, GatePose

FORMAT_VERSION = 1
GROUP_BYTES = 4 << 20  # of pictures: what a writer or a reader holds in memory at once
METADATA_KEY = b"gatepilot"

MEASURED = (*Command._fields, "altitude", *Attitude._fields)
COMMAND = tuple(f"command_{name}" for name in Command._fields)
GATE = tuple(f"gate_{name}" for name in GatePose._fields)
LABELS = (*MEASURED, *COMMAND, *GATE)
SCHEMA = pa.schema(
    [
        ("stamp_ns", pa.int64()),
        ("image", pa.struct([("bytes", pa.binary()), ("path", pa.string())])),
        *((name, pa.float32()) for name in LABELS),
    ]
)
# Tells Hugging Face `datasets` to decode the column as pictures.
_HUGGING_FACE = json.dumps({"info": {"features": {"image": {"_type": "Image"}}}})


class FlightInfo(Parameters):
    """A flight file's metadata."""

    format_version: int = FORMAT_VERSION
    calibration: Calibration | None = None
    camera: CameraSettings = CameraSettings()
    source: dict[str, Any]


class Sample(NamedTuple):
    """One row. Whatever is not known is stored as null."""

    stamp_ns: int
    image: bytes  # a JPEG or PNG file
    state: DroneState | None = None
    command: Command | None = None
    gate: GatePose | None = None

    def labels(self) -> tuple[float, ...]:
        state = self.state
        measured = (*state.as_command(), state.position[2], *state.attitude) if state else (math.nan,) * len(MEASURED)
        return (*measured, *(self.command or (math.nan,) * 4), *(self.gate or (math.nan,) * 4))


def write_flight(path: Path, info: FlightInfo, samples: Iterable[Sample]) -> int:
    """Streams the samples into a new file, whole or not at all, and counts them. No samples make no file."""
    if path.exists():
        raise GatepilotError(f"{path} exists already, and is never overwritten")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")  # Parquet readers pass over dot files
    schema = SCHEMA.with_metadata({METADATA_KEY: info.model_dump_json(), b"huggingface": _HUGGING_FACE})
    rows = 0
    try:
        with pq.ParquetWriter(partial, schema, compression="none", use_dictionary=False, write_statistics=False) as out:
            for group in _groups(samples):
                out.write_batch(_batch(group))
                rows += len(group)
        if rows:
            partial.rename(path)
    finally:
        partial.unlink(missing_ok=True)
    return rows


def _groups(samples: Iterable[Sample]) -> Iterator[list[Sample]]:
    group: list[Sample] = []
    size = 0
    for sample in samples:
        group.append(sample)
        if (size := size + len(sample.image)) >= GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


def _batch(samples: list[Sample]) -> pa.RecordBatch:
    labels = np.array([sample.labels() for sample in samples], np.float32).T.copy()
    images = [pa.array([sample.image for sample in samples], pa.binary()), pa.nulls(len(samples), pa.string())]
    columns = [
        pa.array([sample.stamp_ns for sample in samples], pa.int64()),
        pa.StructArray.from_arrays(images, ["bytes", "path"]),
        *(pa.array(column, mask=np.isnan(column)) for column in labels),
    ]
    return pa.RecordBatch.from_arrays(columns, schema=SCHEMA)


class Flight:
    """One flight file. Its pictures are read only when asked for."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            metadata = pq.read_metadata(path)
            stored = json.loads((metadata.metadata or {})[METADATA_KEY])
        except (OSError, ValueError, KeyError):
            raise GatepilotError(f"{path} is not a whole flight file of a gatepilot dataset") from None
        if stored.get("format_version", 0) > FORMAT_VERSION:
            raise GatepilotError(f"{path} has dataset format {stored['format_version']}: upgrade gatepilot to read it")
        self.info = FlightInfo.parse(stored, str(path))
        self.rows: int = metadata.num_rows

    def stamps(self) -> np.ndarray:
        return pq.read_table(self.path, columns=["stamp_ns"])["stamp_ns"].to_numpy()

    def labels(self, names: Iterable[str]) -> np.ndarray:
        """A row for each frame and a column for each name, with NaN where it is not known."""
        return np.column_stack([column.to_numpy() for column in pq.read_table(self.path, columns=list(names)).columns])

    def images(self) -> Iterator[bytes]:
        with pq.ParquetFile(self.path) as file:
            for group in range(file.num_row_groups):
                yield from file.read_row_group(group, ["image"])["image"].combine_chunks().field("bytes").to_pylist()

    def image(self, row: int) -> bytes:
        with pq.ParquetFile(self.path) as file:
            for group in range(file.num_row_groups):
                if row < (rows := file.metadata.row_group(group).num_rows):
                    return file.read_row_group(group, ["image"])["image"][int(row)]["bytes"].as_py()
                row -= rows
        raise IndexError(f"{self.path} has only {self.rows} rows")


def open_dataset(folder: Path) -> list[Flight]:
    flights = [Flight(path) for path in sorted(folder.glob("[!.]*.parquet"))]
    if not flights:
        raise GatepilotError(f"{folder} is not a dataset: it holds no .parquet flight files")
    return flights
