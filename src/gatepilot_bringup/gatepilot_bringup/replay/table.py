"""A replay's CSV file: writing one, and comparing rows with an old one."""

import csv
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from gatepilot_core.dataset import GATE
from gatepilot_core.errors import GatepilotError
from gatepilot_core.geometry import wrap_angle
from gatepilot_core.state import Command, GatePose

NUMBERS = (*(f"policy_{name}" for name in Command._fields), *Command._fields, *GATE)
COLUMNS = ("stamp_ns", *NUMBERS, "state")
SHOWN = 5  # of the frames that differ


class Row(NamedTuple):
    stamp_ns: int
    policy: Command | None  # None for a bad frame
    filtered: Command
    gate: GatePose | None
    state: str

    def cells(self) -> list[str]:
        groups = (self.policy, self.filtered, self.gate)
        numbers = (cell for group in groups for cell in ([f"{value:z.6f}" for value in group] if group else [""] * 4))
        return [str(self.stamp_ns), *numbers, self.state]


@contextmanager
def csv_writer(path: Path) -> Iterator[Any]:
    """An earlier file stays as it was until the new one is whole. A pipe or a device is written directly."""
    direct = path.exists() and not path.is_file()
    partial = path if direct else path.resolve().with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.parent.mkdir(parents=True, exist_ok=True)
        file = partial.open("w", newline="", encoding="utf-8")
    except OSError as error:
        raise GatepilotError(f"cannot write {path}: {error.strerror}") from None
    try:
        with file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(COLUMNS)
            yield writer
        if not direct:
            partial.replace(path.resolve())
    finally:
        if not direct:
            partial.unlink(missing_ok=True)


class Comparison:
    """Takes the new rows one at a time. Frames are paired by stamp, so one that is missing costs only itself."""

    def __init__(self, old: Path, tolerance: float) -> None:
        self._path, self._tolerance = old, tolerance
        self._old = _read(old)
        self._next = next(self._old, None)
        self._frames = self._stamp_ns = 0
        self.differing = 0
        self._first: list[str] = []

    def add(self, row: Row) -> None:
        self._frames += 1
        restarted, self._stamp_ns = row.stamp_ns < self._stamp_ns, row.stamp_ns
        while self._next is not None and self._next["stamp_ns"] < row.stamp_ns and not restarted:
            self._pass_over()
        if self._next is None or self._next["stamp_ns"] != row.stamp_ns:
            self._differs(f"frame {self._frames} (stamp {row.stamp_ns}) is not in {self._path.name}")
            return
        old, new = self._next, _parse(dict(zip(COLUMNS, row.cells(), strict=True)))
        changes = [
            f"{name} was {_show(old[name])}, now {_show(new[name])}"
            for name in COLUMNS[1:]
            if not self._same(name, old[name], new[name])
        ]
        if changes:
            self._differs(f"frame {self._frames} (stamp {row.stamp_ns}): {'; '.join(changes)}")
        self._next = next(self._old, None)

    def finish(self) -> str:
        """The verdict, with the first frames that differ."""
        while self._next is not None:
            self._pass_over()
        if not self.differing:
            return f"all {self._frames} frames match {self._path} within {self._tolerance:g}"
        verdict = f"frames that differ from {self._path} by over {self._tolerance:g}: {self.differing}. The first:"
        return "\n  ".join([verdict, *self._first])

    def _pass_over(self) -> None:
        assert self._next is not None
        self._differs(f"the frame with stamp {self._next['stamp_ns']} is only in {self._path.name}")
        self._next = next(self._old, None)

    def _differs(self, how: str) -> None:
        self.differing += 1
        self._first += [how] if len(self._first) < SHOWN else []

    def _same(self, name: str, old: Any, new: Any) -> bool:
        if not (isinstance(old, float) and isinstance(new, float) and math.isfinite(old - new)):
            return str(old) == str(new)
        return abs(wrap_angle(old - new) if name == "gate_yaw" else old - new) <= self._tolerance + 1e-12


def _show(value: Any) -> str:
    return "empty" if value is None else repr(value)


def _parse(cells: dict[str, str]) -> dict[str, Any]:
    numbers = {name: float(cells[name]) if cells[name].strip() else None for name in NUMBERS}
    return {"stamp_ns": int(cells["stamp_ns"]), **numbers, "state": cells["state"].strip()}


def _read(path: Path) -> Iterator[dict[str, Any]]:
    try:
        with path.open(newline="", encoding="utf-8-sig") as file:
            reader = csv.DictReader(file, restval="")
            if missing := [name for name in COLUMNS if name not in (reader.fieldnames or ())]:
                raise GatepilotError(f"{path} is not a replay's CSV file: it has no column '{missing[0]}'")
            yield from (_parse(cells) for cells in reader if any(cells.values()))
    except OSError as error:
        raise GatepilotError(f"cannot read {path}: {error.strerror}") from None
    except (UnicodeError, csv.Error):
        raise GatepilotError(f"{path} is not a CSV file in UTF-8") from None
    except ValueError as error:
        cell = str(error).rpartition(": ")[2]
        raise GatepilotError(f"{path}, line {reader.line_num}: {cell} is not a number as a replay writes it") from None
