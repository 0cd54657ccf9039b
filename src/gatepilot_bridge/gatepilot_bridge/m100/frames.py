"""The frames of DJI's open protocol: a header with a CRC16, then the data, then a CRC32 of it all."""

import struct
import zlib
from collections.abc import Iterator
from typing import NamedTuple

_START = 0xAA
_HEAD = struct.Struct("<BHBB3sH")  # start, length, session and ack flag, padding and cipher, zeros, sequence number
_HEADER_SIZE = _HEAD.size + 2
_OVERHEAD = _HEADER_SIZE + 4
_ACK = _ENCRYPTED = 0x20
_CRC_START = 0x3AA3
_BLOCK = 16


def _crc16_of_byte(value: int) -> int:
    for _ in range(8):
        value = value >> 1 ^ (0xA001 if value & 1 else 0)
    return value


_CRC16_TABLE = [_crc16_of_byte(value) for value in range(256)]


def crc16(data: bytes | bytearray) -> int:
    crc = _CRC_START
    for byte in data:
        crc = crc >> 8 ^ _CRC16_TABLE[(crc ^ byte) & 0xFF]
    return crc


def crc32(data: bytes | bytearray) -> int:
    """zlib's polynomial, without its inversions at either end."""
    return zlib.crc32(data, _CRC_START ^ 0xFFFFFFFF) ^ 0xFFFFFFFF


class Frame(NamedTuple):
    data: bytes
    sequence: int = 0
    session: int = 0  # 0 wants no answer; from 2 up, a repeat is answered again and not carried out again
    is_ack: bool = False
    encrypted: bool = False


class Codec:
    """Frames to bytes, and a stream of bytes to frames. With the app key it handles AES-256 frames too."""

    def __init__(self, key: bytes | None = None) -> None:
        self.bytes_dropped = 0
        self._pending = bytearray()
        self._cipher = None
        if key is not None:
            from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

            self._cipher = Cipher(algorithms.AES(key), modes.ECB())

    def encode(self, frame: Frame) -> bytes:
        data, cipher_byte = frame.data, 0
        if frame.encrypted and self._cipher is not None:
            padding = _BLOCK - len(data) % _BLOCK
            data, cipher_byte = self._cipher.encryptor().update(data + bytes(padding)), _ENCRYPTED | padding
        session = frame.session | (_ACK if frame.is_ack else 0)
        head = _HEAD.pack(_START, _OVERHEAD + len(data), session, cipher_byte, b"", frame.sequence)
        body = head + crc16(head).to_bytes(2, "little") + data
        return body + crc32(body).to_bytes(4, "little")

    def decode(self, received: bytes) -> Iterator[Frame]:
        pending = self._pending
        pending += received
        while len(pending) >= _HEADER_SIZE:
            start, length, session, cipher_byte, _, sequence = _HEAD.unpack_from(pending)
            # A CRC taken over data and that data's own CRC is zero.
            sound = start == _START and _OVERHEAD <= length < 1024 and crc16(pending[:_HEADER_SIZE]) == 0
            if sound and len(pending) < length:
                return
            if not sound or crc32(pending[:length]) != 0:
                following = pending.find(_START, 1)
                skipped = following if following > 0 else len(pending)
                self.bytes_dropped += skipped
                del pending[:skipped]
                continue
            data, encrypted = bytes(pending[_HEADER_SIZE : length - 4]), cipher_byte >= _ENCRYPTED
            del pending[:length]
            if encrypted:
                if self._cipher is None:
                    continue
                data = self._cipher.decryptor().update(data)[: len(data) - (cipher_byte & 0x1F)]
            yield Frame(data, sequence, session & 0x1F, bool(session & _ACK), encrypted)
