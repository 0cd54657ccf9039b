"""Starts the stack's processes, watches them, and ends them all."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from gatepilot_bringup.stack import process
from gatepilot_bringup.stack.settings import StackSettings
from gatepilot_core.errors import GatepilotError
from gatepilot_core.ros.network import configure_network

GRACE_S = 4.0
# Without these the flight goes on: the safety node stops the drone, and the operator can still land it.
DISPENSABLE = {"perception": "the drone will hover, and then land", "recorder": "the flight is no longer recorded"}


class Stack:
    def __init__(self, settings: StackSettings, ros_arguments: Sequence[str] = ()) -> None:
        self._settings, self._ros_arguments = settings, list(ros_arguments)
        self._processes: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        configure_network()
        for ending in process.STOP_SIGNALS:
            signal.signal(ending, signal.default_int_handler)
        # The children inherit the block, so Ctrl-C cannot break into their imports.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, process.STOP_SIGNALS)
        for role in self._settings.roles():
            arguments = process.arguments(role, self._settings.model_dump_json())
            self._processes[role] = subprocess.Popen(
                [sys.executable, *arguments, *self._ros_arguments], env=os.environ | {process.PARENT: str(os.getpid())}
            )
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return self

    def check(self) -> None:
        """Raises once the stack cannot go on."""
        for role, child in list(self._processes.items()):
            if not (status := child.poll()):  # 0 follows a signal, which reaches this process too
                if status == 0 and role not in DISPENSABLE:
                    raise KeyboardInterrupt
                continue
            del self._processes[role]
            if status == process.REFUSED:  # it has said why
                raise SystemExit(1)
            if role not in DISPENSABLE:
                raise GatepilotError(f"the {role} process ended with status {status}")
            print(f"gatepilot: the {role} process ended with status {status}: {DISPENSABLE[role]}", file=sys.stderr)

    def __exit__(self, *_: object) -> None:
        for ending in process.STOP_SIGNALS:
            signal.signal(ending, signal.SIG_IGN)
        for child in self._processes.values():
            child.terminate()
        deadline = time.monotonic() + GRACE_S
        for child in self._processes.values():
            with suppress(subprocess.TimeoutExpired):
                child.wait(max(0, deadline - time.monotonic()))
            child.kill()
            child.wait()
