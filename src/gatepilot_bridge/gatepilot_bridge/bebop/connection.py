"""The sockets of a Bebop's link, and the TCP handshake that opens each session. Nothing here blocks."""

import contextlib
import ipaddress
import json
import socket
from collections.abc import Iterator

from gatepilot_bridge.airframe import within
from gatepilot_core.clock import SECOND
from gatepilot_core.errors import GatepilotError

HANDSHAKE_PORT = 44444
_ATTEMPT = 2 * SECOND
_BURST = 200  # datagrams read at once, so that a flood cannot hold up the next command
_MAX_REPLY = 16384


def parse_address(address: str) -> tuple[str, int]:
    host, colon, port = address.strip().partition(":")
    with contextlib.suppress(ValueError):
        number = int(port) if colon else HANDSHAKE_PORT
        if 0 < number < 65536:
            return str(ipaddress.IPv4Address("127.0.0.1" if host == "localhost" else host)), number
    raise GatepilotError(f"--address should be the Bebop's IPv4 address, with :PORT if need be, not {address!r}")


class Port:
    """A UDP port that the system picks, so that two drones need no settings."""

    def __init__(self, host: str = "") -> None:
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.setblocking(False)
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
        self.socket.bind((host, 0))
        self.number: int = self.socket.getsockname()[1]

    def send(self, datagram: bytes, to: tuple[str, int]) -> None:
        with contextlib.suppress(OSError):  # out of Wi-Fi range: one more lost datagram
            self.socket.sendto(datagram, to)

    def read(self, sender: str) -> Iterator[bytes]:
        with contextlib.suppress(OSError):
            for _ in range(_BURST):
                datagram, (host, _) = self.socket.recvfrom(65535)
                if host == sender:
                    yield datagram


class Handshake:
    """Asks for a session, again and again until one is granted."""

    def __init__(self, address: tuple[str, int], control: Port, video: Port, video_control: Port) -> None:
        self.failure = "no answer"
        self._address = address
        request = {
            "controller_type": "computer",
            "controller_name": "gatepilot",
            "d2c_port": control.number,
            "arstream2_client_stream_port": video.number,
            "arstream2_client_control_port": video_control.number,
            "arstream2_supported_metadata_version": 1,
        }
        self._request = json.dumps(request).encode()
        self._socket: socket.socket | None = None
        self._started_at: int | None = None
        self._unsent = self._reply = b""

    def step(self, now: int) -> int | None:
        """The drone's port for commands, once it has accepted."""
        try:
            if not within(now, self._started_at, _ATTEMPT):
                self._start(now)
            return self._exchange(self._socket) if self._socket else None
        except BlockingIOError:
            return None
        except OSError as error:
            self.failure = (error.strerror or str(error)).lower()
        except (ValueError, KeyError, TypeError, RecursionError):
            self.failure = "its answer is not a Bebop's"
        self.close()
        return None

    def close(self) -> None:
        if self._socket is not None:
            self._socket.close()
            self._socket = None

    def _start(self, now: int) -> None:
        self.close()
        self._started_at, self._unsent, self._reply = now, self._request, b""
        self._socket = socket.socket()
        self._socket.setblocking(False)
        self._socket.connect(self._address)

    def _exchange(self, stream: socket.socket) -> int | None:
        if self._unsent:
            self._unsent = self._unsent[stream.send(self._unsent, socket.MSG_NOSIGNAL) :]
        received = stream.recv(_MAX_REPLY)
        self._reply += received
        if received and b"\0" not in received and len(self._reply) < _MAX_REPLY:
            return None
        reply = json.loads(self._reply.partition(b"\0")[0])
        if reply["status"] != 0:
            raise ConnectionRefusedError("it refused, as it does while a phone or another program is connected")
        port = reply["c2d_port"]
        if not (isinstance(port, int) and 0 < port < 65536):
            raise ValueError(port)
        self.close()
        self.failure = "it has fallen silent"
        return port
