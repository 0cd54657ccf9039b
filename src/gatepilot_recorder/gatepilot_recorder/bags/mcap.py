"""MCAP files: https://mcap.dev/spec."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

from gatepilot_recorder.bags.records import Damage, Record, Source, Topic
from gatepilot_recorder.bags.stream import StreamFile, read_sized

_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _STATISTICS = 0x02, 0x03, 0x04, 0x05, 0x06, 0x0B


class McapFile(StreamFile):
    magic = b"\x89MCAP0\r\n"

    def records(self) -> Iterator[Record]:
        self._types: dict[int, str] = {}
        return super().records()

    def parse(self, stream: BinaryIO, source: Source, end: int) -> Iterator[Record]:
        position = stream.tell()
        while position < end and not self.finished:
            kind, size = struct.unpack("<BQ", stream.read(9))
            position += 9 + size
            if kind == _CHUNK and source is self:
                (crc,) = struct.unpack("<24xI", stream.read(28))
                compression = read_sized(stream).decode()
                yield from self.chunk(stream, struct.unpack("<Q", stream.read(8))[0], compression, crc)
            elif kind == 0 or position > end:  # a power cut leaves zeros
                raise Damage
            elif kind == _MESSAGE:
                channel, time_ns = struct.unpack("<H4xQ8x", stream.read(22))
                yield self.message(stream, source, size - 22, channel, time_ns)
            elif kind == _SCHEMA:
                (schema,) = struct.unpack("<H", stream.read(2))
                self._types.setdefault(schema, read_sized(stream).decode())
            elif kind == _CHANNEL:
                channel, schema = struct.unpack("<HH", stream.read(4))
                name, encoding = read_sized(stream).decode(), read_sized(stream).decode()
                self.topics.setdefault(channel, Topic.named(name, self._types.get(schema, ""), encoding))
            elif kind == _STATISTICS:
                (self.declared,) = struct.unpack("<Q", stream.read(8))
            elif kind == _FOOTER:
                self.finished = True
            stream.seek(position)
