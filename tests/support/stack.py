"""Runs the real command line, as a user would."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

GATEPILOT = str(Path(sys.executable).with_name("gatepilot"))


@contextmanager
def running(*arguments, program=GATEPILOT, **popen_options):
    """In a process group of its own, which gets Ctrl-C at the end."""
    # A shell's background job ignores Ctrl-C, and its children would inherit that.
    command = ["env", "--default-signal=INT", program, *map(str, arguments)]
    process = subprocess.Popen(command, start_new_session=True, **popen_options)
    try:
        yield process
    finally:
        for ending in (signal.SIGINT, signal.SIGKILL):
            with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, ending)
                process.wait(10)


def children(process):
    """The pid of each of a running stack's processes, by role."""
    pids = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    commands = {int(pid): Path(f"/proc/{pid}/cmdline").read_text().split("\0") for pid in pids}
    module = "gatepilot_bringup.stack.process"
    return {words[words.index(module) + 1]: pid for pid, words in commands.items() if module in words}
