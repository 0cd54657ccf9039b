"""What the three kinds of bag file have in common. Frames are passed over in a scan, and fetched when wanted."""

import bz2
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import lz4.frame
from rosbags.rosbag2.writer import zstd  # the standard library's from Python 3.14, and its backport before

HEAD_BYTES = 1024  # read of every message in a scan: all of a small one, and the header of a frame
MAX_BLOCK_BYTES = 1 << 30
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "zstd": zstd.ZstdDecompressor,
    "lz4": lz4.frame.LZ4FrameDecompressor,
    "bz2": bz2.BZ2Decompressor,
}


class Damage(Exception):
    """Part of a file cannot be read. What came before it still counts."""


class Topic(NamedTuple):
    name: str
    type: str  # in ROS 2's spelling: sensor_msgs/msg/Image
    encoding: str  # cdr or ros1

    @classmethod
    def named(cls, name: str, type_name: str, encoding: str) -> "Topic":
        spelt = type_name.replace("/", "/msg/") if type_name.count("/") == 1 else type_name
        return cls("/" + name.lstrip("/"), spelt, encoding)


class Source(Protocol):
    """Somewhere that messages lie. Any thread may read it."""

    def read(self, offset: int, size: int) -> bytes: ...


class Place(NamedTuple):
    source: Source
    offset: int
    size: int

    def read(self) -> bytes:
        """The serialised message. None starts as zstd does, so one that does was compressed on its own."""
        data = self.source.read(self.offset, self.size)
        return decompress("zstd", data) if data.startswith(ZSTD_MAGIC) else data


class Record(NamedTuple):
    topic: Topic
    time_ns: int  # when it was recorded
    head: bytes
    place: Place

    def read(self, at_least: int | None = None) -> bytes:
        """The whole message, or a start of it that is long enough."""
        enough = len(self.head) >= min(self.place.size, at_least or self.place.size)
        return self.head if enough and not self.head.startswith(ZSTD_MAGIC) else self.place.read()


class BagFile:
    """One file of a bag. A scan fills in the topics, the count that the file declares and any damage."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.topics: dict[int, Topic] = {}
        self.declared: int | None = None
        self.damage: list[str] = []

    def records(self) -> Iterator[Record]:
        raise NotImplementedError

    def read(self, offset: int, size: int) -> bytes:
        with self.path.open("rb", buffering=0) as file:
            file.seek(offset)
            return file.read(size)

    def close(self) -> None:
        unpacked.cache_clear()


@dataclass(frozen=True, slots=True, eq=False)
class Chunk:
    """A compressed run of records."""

    packed: Place
    compression: str
    crc: int = 0

    def read(self, offset: int, size: int) -> bytes:
        return unpacked(self)[offset : offset + size]


@lru_cache(maxsize=8)
def unpacked(chunk: Chunk) -> bytes:
    source, offset, size = chunk.packed
    data = decompress(chunk.compression, source.read(offset, size))
    if chunk.crc and zlib.crc32(data) != chunk.crc:
        raise Damage("its checksum is wrong")
    return data


def decompress(compression: str, data: bytes) -> bytes:
    """As much as is there, if the data was cut off."""
    if compression not in _DECOMPRESSORS:
        raise Damage(f"its compression, {compression!r}, is unknown")
    decompressor, size = _DECOMPRESSORS[compression](), 0
    parts: list[bytes] = []
    try:
        while not decompressor.eof and (part := decompressor.decompress(b"" if parts else data, 1 << 22)):
            parts.append(part)
            if (size := size + len(part)) > MAX_BLOCK_BYTES:
                raise Damage(f"it unpacks to over {MAX_BLOCK_BYTES >> 20} MB")
    except (zstd.ZstdError, RuntimeError, OSError) as error:
        raise Damage(f"it is not sound {compression} data") from error
    return b"".join(parts)
