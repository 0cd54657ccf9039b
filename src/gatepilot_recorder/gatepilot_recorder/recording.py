"""A bag that is being recorded. A thread of its own writes it, so that no caller ever waits for the disk."""

import shutil
import threading
from collections import deque
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from gatepilot_core.errors import GatepilotError
from gatepilot_core.parameters import Parameters
from gatepilot_recorder.bags.writer import BagWriter

FLUSH_S = 0.25
MB = 1 << 20


class RecorderSettings(Parameters):
    folder: str = Field(min_length=1, description="The bag to make. If the folder exists, a new bag goes in it.")
    min_free_mb: int = Field(default=200, ge=0, description="Recording stops when the disk has less room than this.")
    max_backlog_mb: int = Field(
        default=256, ge=1, description="What may wait for a slow disk before frames are dropped."
    )


class Message(NamedTuple):
    topic: str
    type_name: str
    time_ns: int
    cdr: bytes
    latched: bool = False


class Recording:
    def __init__(self, settings: RecorderSettings) -> None:
        self._settings = settings
        self._writer = BagWriter(_new_bag_path(Path(settings.folder).expanduser()))
        self.path = self._writer.path
        self.written = self.dropped = 0
        self.stopped: str | None = None  # why, once it has
        self._waiting: deque[Message] = deque()
        self._bytes_in = self._bytes_out = 0  # each is written by one thread only
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._write_until_closed, name="recording", daemon=True)
        self._thread.start()

    def add(self, message: Message) -> None:
        if self.stopped:
            return
        # Small messages have a reserve, so that a slow disk costs frames and leaves odometry and commands whole.
        room = self._settings.max_backlog_mb * MB * (1.0 if len(message.cdr) > 2048 else 1.25)
        if self._bytes_in - self._bytes_out > room:
            self.dropped += 1
            return
        self._bytes_in += len(message.cdr)
        self._waiting.append(message)

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _write_until_closed(self) -> None:
        try:
            closing = False
            while not closing:
                if shutil.disk_usage(self.path).free < self._settings.min_free_mb * MB:
                    self.stopped = f"the disk has under {self._settings.min_free_mb} MB free"
                    break
                closing = self._closing.wait(FLUSH_S)
                self._write_waiting()
            self._writer.close()
        except OSError as error:
            self.stopped = self.stopped or f"the disk refused it: {error.strerror}"
            with suppress(OSError):
                self._writer.abandon()
        self._waiting.clear()

    def _write_waiting(self) -> None:
        taken = (self._waiting.popleft() for _ in range(len(self._waiting)))
        messages = deque(sorted(taken, key=lambda message: message.time_ns))
        while messages:
            message = messages.popleft()
            self._writer.write(*message)
            self._bytes_out += len(message.cdr)
            self.written += 1
        self._writer.flush()


def _new_bag_path(folder: Path) -> Path:
    try:
        if not folder.exists():
            return folder
        if not folder.is_dir():
            raise GatepilotError(f"cannot record to {folder}: it is a file")
    except OSError as error:
        raise GatepilotError(f"cannot record to {folder}: {error.strerror}") from None
    return dated_bag_path(folder)


def dated_bag_path(folder: Path) -> Path:
    name = f"flight_{datetime.now():%Y-%m-%d_%H-%M-%S}"
    return next(path for n in count(1) if not (path := folder / (name if n == 1 else f"{name}-{n}")).exists())
