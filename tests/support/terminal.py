"""A program in a pseudo-terminal, and the screen that a person would see there."""

import os
import pty
import select
import time
from contextlib import contextmanager, suppress

import pyte

from support.stack import running


class Terminal:
    def __init__(self, process, master):
        self.process, self._master = process, master
        self.screen = pyte.Screen(80, 24)
        self._stream = pyte.ByteStream(self.screen)

    def type(self, keys):
        os.write(self._master, keys.encode())

    def text(self):
        with suppress(OSError):  # once the program has ended
            while select.select([self._master], [], [], 0.02)[0]:
                self._stream.feed(os.read(self._master, 65536))
        return "\n".join(self.screen.display)

    def expect(self, words, seconds=40):
        deadline = time.monotonic() + seconds
        while words not in (shown := self.text()):
            assert time.monotonic() < deadline, f"no {words!r} in\n{shown}"


@contextmanager
def in_terminal(*arguments, **options):
    master, slave = pty.openpty()
    environment = os.environ | {"TERM": "linux", "LINES": "24", "COLUMNS": "80"}
    try:
        with running(*arguments, stdin=slave, stdout=slave, stderr=slave, env=environment, **options) as process:
            yield Terminal(process, master)
    finally:
        os.close(master)
        os.close(slave)
