"""One bag: ROS 1, sqlite3 or MCAP; split, compressed, without metadata or cut off."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from gatepilot_core.errors import GatepilotError
from gatepilot_core.parameters import read_yaml
from gatepilot_recorder.bags.mcap import McapFile
from gatepilot_recorder.bags.paths import METADATA, find_bags, ros2_files
from gatepilot_recorder.bags.records import ZSTD_MAGIC, BagFile, Record, Topic, zstd
from gatepilot_recorder.bags.ros1 import Ros1File
from gatepilot_recorder.bags.sqlite import SqliteFile

_MAX_PROBLEMS = 5  # told of each file


class Bag:
    """A context manager. Once `records` has run out, `problems` says what could not be read."""

    def __init__(self, path: Path) -> None:
        bags = find_bags(path)
        if len(bags) > 1 and path not in bags:
            raise GatepilotError(f"{path} holds {len(bags)} bags, such as {bags[0]}: name one of them")
        self.path = bags[0]
        self.files = ros2_files(self.path) if self.path.is_dir() else [self.path]
        self.topics: dict[Topic, None] = {}  # a set, in order
        self.messages = 0
        self.declared: int | None = None
        self.problems: list[str] = []
        self._held = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def records(self, progress: Callable[[int], object] = lambda size: None) -> Iterator[Record]:
        """Every message, in the order stored. `progress` is told each one's size."""
        self.messages, self.problems, counts = 0, [], []
        for path in self.files:
            try:
                file = self._open(path, path)
                if file is None:
                    continue
                self._held.callback(file.close)
                for record in file.records():
                    self.messages += 1
                    progress(record.place.size)
                    yield record
            except OSError as error:
                raise GatepilotError(f"cannot read {path}: {error.strerror}") from None
            self.topics.update(dict.fromkeys(file.topics.values()))
            for damage in file.damage[:_MAX_PROBLEMS]:
                self._complain(path, damage)
            counts.append(file.declared)
        if not counts:
            raise GatepilotError(f"{self.path} is not a rosbag: it is not a ROS 1, sqlite3 or MCAP file")
        self.declared = self._read_metadata()
        if self.declared is None and None not in counts:
            self.declared = sum(filter(None, counts))
        if self.messages < (self.declared or 0):
            self.problems.append(f"it declares {self.declared} messages, but only {self.messages} could be read")

    def _open(self, path: Path, shown: Path) -> BagFile | None:
        with path.open("rb") as file:
            start = file.read(16)
        for kind in (McapFile, Ros1File):
            if start.startswith(kind.magic):
                return kind(path)
        if start == SqliteFile.magic:
            return SqliteFile(path, self._scratch())
        if start.startswith(ZSTD_MAGIC) and path == shown:
            return self._open(self._unpack(path), shown)
        self._complain(shown, "it is not a bag file" if start else "it is empty")
        return None

    def _unpack(self, path: Path) -> Path:
        plain = self._scratch() / path.stem
        with zstd.open(path) as packed, plain.open("wb") as file:
            try:
                while block := packed.read1(1 << 20):
                    file.write(block)
            except (EOFError, zstd.ZstdError):
                self._complain(path, "its compressed data is cut off or damaged")
        return plain

    def _complain(self, file: Path, problem: str) -> None:
        self.problems.append(problem if file == self.path else f"{file.name}: {problem}")

    def _scratch(self) -> Path:
        return Path(self._held.enter_context(tempfile.TemporaryDirectory(prefix="gatepilot-")))

    def _read_metadata(self) -> int | None:
        """The count that it declares. The files themselves say everything else."""
        if not (self.path / METADATA).is_file():
            return None
        try:
            metadata = read_yaml(self.path / METADATA)["rosbag2_bagfile_information"]
            listed = {Path(name).name.removesuffix(".zstd") for name in metadata["relative_file_paths"]}
            declared = int(metadata["message_count"])
        except (GatepilotError, KeyError, TypeError, ValueError):
            self.problems.append(f"{METADATA} is damaged, so the files were read without it")
            return None
        present = {name for file in self.files for name in (file.name.removesuffix(".zstd"), file.stem)}
        self.problems += [f"{name} is listed in {METADATA}, but missing" for name in sorted(listed - present)]
        return declared
