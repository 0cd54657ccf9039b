"""ROS 1 bag files, format 2.0."""

import io
import struct
from collections.abc import Iterator
from typing import BinaryIO

from gatepilot_core.clock import SECOND
from gatepilot_core.errors import GatepilotError
from gatepilot_recorder.bags.records import Damage, Record, Source, Topic
from gatepilot_recorder.bags.stream import StreamFile, read_sized

_MESSAGE, _BAG_HEADER, _CHUNK, _CHUNK_INFO, _CONNECTION = b"\x02", b"\x03", b"\x05", b"\x06", b"\x07"


class Ros1File(StreamFile):
    magic = b"#ROSBAG V2.0\n"

    def parse(self, stream: BinaryIO, source: Source, end: int) -> Iterator[Record]:
        position = stream.tell()
        while position < end:
            fields = _fields(read_sized(stream))
            kind, (size,) = fields[b"op"], struct.unpack("<I", stream.read(4))
            position = stream.tell() + size
            if kind == _CHUNK and source is self:
                compression = fields[b"compression"].decode().removesuffix("none")
                # A chunk's size is filled in when it is closed, so an open one runs to the end of the file.
                yield from self.chunk(stream, size or (end if compression else 0), compression)
            elif position > end:
                raise Damage
            elif kind == _MESSAGE:
                seconds, nanoseconds = struct.unpack("<II", fields[b"time"])
                yield self.message(stream, source, size, _number(fields[b"conn"]), seconds * SECOND + nanoseconds)
            elif kind == _CONNECTION:
                topic = Topic.named(fields[b"topic"].decode(), _fields(stream.read(size))[b"type"].decode(), "ros1")
                self.topics.setdefault(_number(fields[b"conn"]), topic)
            elif kind == _CHUNK_INFO:
                counts = (count for _, count in struct.iter_unpack("<II", stream.read(size)))
                self.declared = (self.declared or 0) + sum(counts)
            elif kind == _BAG_HEADER:
                if fields.get(b"encryptor"):
                    raise GatepilotError(f"{self.path} is encrypted: run 'rosbag decrypt' on it first")
                self.finished = 0 < _number(fields[b"index_pos"]) <= end
            stream.seek(position)


def _fields(header: bytes) -> dict[bytes, bytes]:
    stream, fields = io.BytesIO(header), {}
    while stream.tell() < len(header):
        name, _, value = read_sized(stream).partition(b"=")
        fields[name] = value
    return fields


def _number(field: bytes) -> int:
    return int.from_bytes(field, "little")
