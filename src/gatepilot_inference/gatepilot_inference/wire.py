"""Reads a camera message straight from its CDR bytes, since rclpy would copy the pixels twice to build one."""

import struct
from typing import NamedTuple

from gatepilot_core.clock import SECOND
from gatepilot_core.errors import BadFrame
from gatepilot_core.images import Halvings, Picture, decode_compressed, decode_image


class _Image(NamedTuple):
    height: int
    width: int
    encoding: str
    is_bigendian: int
    step: int
    data: memoryview


class _Reader:
    def __init__(self, raw: bytes) -> None:
        self._order = "<" if raw[1:2] == b"\x01" else ">"
        self._body, self._at = memoryview(raw)[4:], 0

    def number(self, code: str = "I") -> int:
        size = struct.calcsize(code)
        self._at += -self._at % size + size
        try:
            return int(struct.unpack_from(self._order + code, self._body, self._at - size)[0])
        except struct.error:
            raise BadFrame("a camera message ends inside its header") from None

    def sequence(self) -> memoryview:
        size = self.number()
        self._at += size
        return self._body[self._at - size : self._at]

    def text(self) -> str:
        return str(self.sequence()[:-1], errors="replace")

    def header(self) -> int:
        stamp_ns = self.number("i") * SECOND + self.number()
        self.sequence()
        return stamp_ns


def read_image(raw: bytes) -> tuple[int, Picture]:
    read = _Reader(raw)
    stamp_ns = read.header()
    image = _Image(read.number(), read.number(), read.text(), read.number("B"), read.number(), read.sequence())
    return stamp_ns, decode_image(image)


def read_compressed_image(raw: bytes, halvings: Halvings | None = None) -> tuple[int, Picture]:
    read = _Reader(raw)
    stamp_ns, kind = read.header(), read.text()
    return stamp_ns, decode_compressed(read.sequence(), kind, halvings)
