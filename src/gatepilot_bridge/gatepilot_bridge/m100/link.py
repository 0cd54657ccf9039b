"""The M100's serial port, and requests over it that are repeated until answered. Nothing here blocks."""

import contextlib
import fcntl
import os
import random
import termios
import tty
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from gatepilot_bridge.airframe import within
from gatepilot_bridge.m100.frames import Codec, Frame
from gatepilot_bridge.m100.messages import ACTIVATE, GET_VERSION
from gatepilot_core.clock import SECOND, nanoseconds

_RETRY_AFTER = nanoseconds(0.2)


@dataclass
class _Request:
    frame: Frame
    on_answer: Callable[[int, bytes], None]
    tries_left: int
    sent_at: int | None = None


class SerialLink:
    def __init__(self, device: str, baud: int, key: bytes | None) -> None:
        self.descriptor: int | None = None
        self.failure = ""
        self.codec = Codec(key)
        self._device, self._baud, self._encrypts = device, baud, key is not None
        self._opened_at: int | None = None
        self._requests: dict[bytes, _Request] = {}
        # The drone takes a request with the last one's number for a repeat, even from an earlier run of ours.
        self._sequence = random.randrange(2**16)

    def send(self, data: bytes) -> None:
        self._write(self._frame(data, session=0))

    def request(self, now: int, data: bytes, on_answer: Callable[[int, bytes], None], tries: int = 5) -> None:
        """Replaces any unanswered request of the same command. `on_answer` takes the code and the bytes after it."""
        self.cancel(data[:2])
        busy = {request.frame.session for request in self._requests.values()}
        self._requests[data[:2]] = _Request(self._frame(data, min(set(range(2, 32)) - busy)), on_answer, tries)
        self._retry(now)

    def cancel(self, command: bytes) -> None:
        self._requests.pop(command, None)

    def is_waiting(self, *commands: bytes) -> bool:
        return any(command in self._requests for command in commands)

    def receive(self, now: int) -> Iterator[bytes]:
        """The data of each frame that the drone sent unasked. Answers go to their requests."""
        for frame in self.codec.decode(self._read(now)):
            if frame.is_ack:
                self._answer(frame)
            else:
                yield frame.data
        self._retry(now)

    def close(self) -> None:
        if self.descriptor is not None:
            os.close(self.descriptor)
            self.descriptor = None

    def _frame(self, data: bytes, session: int) -> Frame:
        self._sequence = (self._sequence + 1) % 2**16
        encrypted = self._encrypts and data[:2] not in (GET_VERSION, ACTIVATE)
        return Frame(data, self._sequence, session, encrypted=encrypted)

    def _answer(self, answer: Frame) -> None:
        for command, request in self._requests.items():
            if (request.frame.session, request.frame.sequence) == (answer.session, answer.sequence) and answer.data:
                del self._requests[command]
                request.on_answer(int.from_bytes(answer.data[:2], "little"), answer.data[2:])
                return

    def _retry(self, now: int) -> None:
        for command, request in list(self._requests.items()):
            if within(now, request.sent_at, _RETRY_AFTER):
                continue
            if request.tries_left:
                request.tries_left, request.sent_at = request.tries_left - 1, now
                self._write(request.frame)
            else:
                del self._requests[command]

    def _write(self, frame: Frame) -> None:
        if self.descriptor is not None:
            with contextlib.suppress(OSError):  # the next read finds out if the port has gone
                os.write(self.descriptor, self.codec.encode(frame))

    def _read(self, now: int) -> bytes:
        try:
            if self.descriptor is None and not within(now, self._opened_at, SECOND):
                self._opened_at = now
                self._open()
            if self.descriptor is None:
                return b""
            if received := os.read(self.descriptor, 4096):
                return received
            self.failure = "it was unplugged"
        except BlockingIOError:
            return b""
        except (OSError, termios.error) as error:
            self.failure = str(error.args[-1]).lower()
        self.close()
        return b""

    def _open(self) -> None:
        self.descriptor = port = os.open(self._device, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
        try:
            fcntl.flock(port, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise OSError("another program has it open") from None
        tty.setraw(port, termios.TCSANOW)
        special_characters = termios.tcgetattr(port)[tty.CC]
        speed, eight_n_one = getattr(termios, f"B{self._baud}"), termios.CS8 | termios.CLOCAL | termios.CREAD
        termios.tcsetattr(port, termios.TCSANOW, [0, 0, eight_n_one, 0, speed, speed, special_characters])
        termios.tcflush(port, termios.TCIOFLUSH)
        self.failure = ""
