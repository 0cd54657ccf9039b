"""H.264 frames from RTP packets (RFC 6184), each given up as soon as its last packet is in."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

HEADER = struct.Struct(">BBHII")  # flags, marker and payload type, sequence number, timestamp, source
CLOCK_HZ = 90_000
PAYLOAD_TYPE = 96
STAP_A, FU_A = 24, 28
START_CODE = b"\0\0\0\1"
_MAX_PACKETS = 1024


class EncodedFrame(NamedTuple):
    timestamp: int
    data: bytes  # in Annex B form, less whatever was lost
    extension: bytes


class FrameAssembler:
    """Never waits for a lost packet: the decoder conceals the hole, and the stream's rolling refresh mends it."""

    def __init__(self) -> None:
        self._timestamp: int | None = None
        self._first = 0
        self._payloads: dict[int, bytes] = {}
        self._extension = b""
        self.lost = 0
        self._expected: int | None = None

    def add(self, packet: bytes) -> Iterator[EncodedFrame]:
        if len(packet) <= HEADER.size:
            return
        flags, kind, sequence, timestamp, _ = HEADER.unpack_from(packet)
        start = end = HEADER.size + 4 * (flags & 0x0F)
        if flags & 0x10:
            end += 4 + 4 * int.from_bytes(packet[start + 2 : start + 4])
        payload = packet[end : max(0, len(packet) - packet[-1]) if flags & 0x20 else None]
        if flags >> 6 != 2 or kind & 0x7F != PAYLOAD_TYPE or not payload:
            return
        if timestamp != self._timestamp:
            if self._timestamp is not None and (self._timestamp - timestamp) % 2**32 < CLOCK_HZ:
                return  # late
            yield from self._finish()
            self._timestamp, self._first = timestamp, sequence
        elif not self._payloads:
            return  # its frame has gone
        skipped = 0 if self._expected is None else (sequence - self._expected) % 2**16
        self.lost += skipped if skipped < _MAX_PACKETS else 0
        self._expected = sequence + 1
        self._payloads[(sequence - self._first + 2**15) % 2**16] = payload
        self._extension = packet[start:end] or self._extension
        if kind & 0x80 or len(self._payloads) >= _MAX_PACKETS:
            yield from self._finish()

    def _finish(self) -> Iterator[EncodedFrame]:
        if self._payloads and self._timestamp is not None:
            frame = EncodedFrame(self._timestamp, b"".join(_annex_b(self._payloads)), self._extension)
            self._payloads, self._extension = {}, b""
            yield frame


def _annex_b(payloads: dict[int, bytes]) -> Iterator[bytes]:
    next_fragment = None
    for order, payload in sorted(payloads.items()):
        kind = payload[0] & 0x1F
        if kind == FU_A and len(payload) > 2:
            if payload[1] & 0x80:
                yield START_CODE + bytes([payload[0] & 0xE0 | payload[1] & 0x1F])
            elif order != next_fragment:
                continue  # what follows a hole cannot be decoded
            next_fragment = order + 1
            yield payload[2:]
        elif kind == STAP_A:
            offset = 3
            while offset < len(payload):
                size = int.from_bytes(payload[offset - 2 : offset])
                yield START_CODE + payload[offset : offset + size]
                offset += size + 2
        elif 0 < kind < STAP_A:
            yield START_CODE + payload
