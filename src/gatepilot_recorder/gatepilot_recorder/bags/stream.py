"""MCAP and ROS 1 files are both a run of records, some of them chunks of more records.

They are read from the front, with no use of the index at the end, which a crash never writes and some writers get
wrong.
"""

import io
import struct
from collections.abc import Iterator
from typing import BinaryIO

from gatepilot_recorder.bags.records import HEAD_BYTES, BagFile, Chunk, Damage, Place, Record, Source, unpacked

MAX_HEADER_BYTES = 1 << 24
_UNREADABLE = (Damage, struct.error, KeyError, ValueError)


class StreamFile(BagFile):
    magic: bytes
    finished = False  # the recorder closed the file

    def records(self) -> Iterator[Record]:
        self.size = self.path.stat().st_size
        with self.path.open("rb") as file:
            file.seek(len(self.magic))
            try:
                yield from self.parse(file, self, self.size)
            except _UNREADABLE:
                self.damage.append(f"it is cut off or damaged near byte {file.tell()} of {self.size}")
            else:
                if not self.finished:
                    self.damage.append("it is cut off: its recorder never closed it")

    def parse(self, stream: BinaryIO, source: Source, end: int) -> Iterator[Record]:
        """The messages from the stream's position up to `end`."""
        raise NotImplementedError

    def message(self, stream: BinaryIO, source: Source, size: int, topic: int, time_ns: int) -> Record:
        if size < 0 or time_ns >= 1 << 63:
            raise Damage
        place = Place(source, stream.tell(), size)
        return Record(self.topics[topic], time_ns, stream.read(min(size, HEAD_BYTES)), place)

    def chunk(self, file: BinaryIO, size: int, compression: str, crc: int = 0) -> Iterator[Record]:
        """A damaged chunk costs only its own messages."""
        start = file.tell()
        whole = start + size <= self.size
        try:
            if compression:
                chunk = Chunk(Place(self, start, min(size, self.size - start)), compression, crc if whole else 0)
                data = unpacked(chunk)
                yield from self.parse(io.BytesIO(data), chunk, len(data))
            else:
                yield from self.parse(file, self, min(start + size, self.size))
        except _UNREADABLE as error:
            if whole:
                reason = f": {error}" if isinstance(error, Damage) and error.args else ""
                self.damage.append(f"the chunk at byte {start} is damaged{reason}")
        if not whole:
            raise Damage


def read_sized(stream: BinaryIO) -> bytes:
    """Bytes that follow their 32-bit length."""
    (size,) = struct.unpack("<I", stream.read(4))
    if size > MAX_HEADER_BYTES or len(data := stream.read(size)) < size:
        raise Damage
    return data
