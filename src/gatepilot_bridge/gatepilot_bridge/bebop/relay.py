"""Carries encoded frames from the control process, which holds the link, to the perception process.

A local datagram socket never makes the sender wait, so a decoder that has hung or died costs only frames.
"""

import contextlib
import hashlib
import socket
import struct

STAMP = struct.Struct("<q")
MAX_SIZE = 1 << 20


def relay_name(domain_id: int, namespace: str) -> str:
    return f"\0gatepilot-video-{domain_id}-{hashlib.sha256(namespace.encode()).hexdigest()[:16]}"


class VideoRelay:
    def __init__(self, name: str) -> None:
        self._name = name
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, MAX_SIZE)

    def send(self, stamp_ns: int, data: bytes) -> None:
        with contextlib.suppress(OSError):
            self._socket.sendto(STAMP.pack(stamp_ns) + data, self._name)

    def close(self) -> None:
        self._socket.close()
