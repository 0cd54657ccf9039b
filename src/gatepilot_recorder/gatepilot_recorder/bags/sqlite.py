"""rosbag2's sqlite3 files."""

import shutil
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path

from gatepilot_recorder.bags.records import HEAD_BYTES, BagFile, Damage, Place, Record, Topic

_SCAN = f"""SELECT id, topic_id, timestamp, length(data), CASE WHEN length(data) <= {HEAD_BYTES} THEN data END
FROM messages ORDER BY id"""


class SqliteFile(BagFile):
    magic = b"SQLite format 3\0"

    def __init__(self, path: Path, scratch: Path) -> None:
        super().__init__(path)
        logs = [log for end in ("-wal", "-journal") if (log := Path(f"{path}{end}")).exists() and log.stat().st_size]
        if logs:  # left by a crash. Playing them back writes to the file, so that is done to a copy
            for original in (path, *logs):
                shutil.copyfile(original, scratch / original.name)
        address = (scratch / path.name).as_uri() if logs else f"{path.resolve().as_uri()}?immutable=1"
        self._database = sqlite3.connect(address, uri=True, check_same_thread=False)
        self._lock = threading.Lock()

    def records(self) -> Iterator[Record]:
        last = None  # held back: in a damaged file its end may be missing, which only reading all of it would show
        try:
            for record in self._rows():
                if last is not None:
                    yield last
                last = record
            if last is not None:
                self.read(last.place.offset, last.place.size)
                yield last
        except (sqlite3.Error, KeyError, TypeError, ValueError, Damage) as error:
            self.damage.append(f"it is cut off or damaged ({error})")

    def _rows(self) -> Iterator[Record]:
        self._database.execute("PRAGMA writable_schema = ON")  # or a file shorter than it claims is refused whole
        for number, *fields in self._database.execute("SELECT id, name, type, serialization_format FROM topics"):
            self.topics[number] = Topic.named(*map(str, fields))
        for row, topic, time_ns, size, small in self._database.execute(_SCAN):
            head = self.read(row, HEAD_BYTES) if small is None else bytes(memoryview(small))
            yield Record(self.topics[topic], int(time_ns), head, Place(self, row, size))
        if self.path.stat().st_size % self._database.execute("PRAGMA page_size").fetchone()[0]:
            raise Damage("its last page is not whole")

    def read(self, offset: int, size: int) -> bytes:
        """A message's offset is its row."""
        try:
            with self._lock, self._database.blobopen("messages", "data", offset, readonly=True) as blob:
                return blob.read(size)
        except sqlite3.Error as error:
            raise Damage(str(error)) from error

    def close(self) -> None:
        self._database.close()
