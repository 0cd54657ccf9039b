"""One process of the stack: `ROLE SETTINGS_JSON [--ros-args ...]`. The command line and the launch files start it."""

import ctypes
import gc
import json
import os
import signal
import sys
import threading
from contextlib import ExitStack

from gatepilot_core.errors import GatepilotError

REFUSED = 2  # the exit status of a process that could not start
PARENT = "GATEPILOT_PARENT_PID"
STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
LAST_SECONDS = 10  # from a stop signal until the kernel ends it
_PR_SET_PDEATHSIG, _M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = 1, -1, -3


def arguments(role: str, settings_json: str) -> list[str]:
    """What to give Python to start one."""
    return ["-P", "-m", "gatepilot_bringup.stack.process", role, settings_json]


def main() -> int:
    # Blocked before any thread starts, they reach only the thread that waits for them, and interrupt no callback.
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    libc = ctypes.CDLL(None)
    libc.prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)  # never outlive whatever started it
    if os.environ.get(PARENT, str(os.getppid())) != str(os.getppid()):  # it died before that could be asked
        return 0
    # Or glibc would hand each frame's memory back to the kernel, and fault it in again for the next.
    libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
    libc.mallopt(_M_TRIM_THRESHOLD, 64 << 20)
    role, settings, *ros_arguments = sys.argv[1:]
    stopping = threading.Event()
    threading.Thread(target=_wait_for_signal, args=(stopping,), daemon=True).start()
    with ExitStack() as clean_up:
        try:
            _run(role, settings, ros_arguments, stopping, clean_up)
        except GatepilotError as error:
            print(f"gatepilot: {error}", file=sys.stderr)
            return REFUSED
    return 0


def _wait_for_signal(stopping: threading.Event) -> None:
    signal.sigwait(STOP_SIGNALS)
    signal.alarm(LAST_SECONDS)  # if it hangs now, no parent may be left to kill it
    stopping.set()


def _run(
    role: str, settings_json: str, ros_arguments: list[str], stopping: threading.Event, clean_up: ExitStack
) -> None:
    import cv2

    from gatepilot_bringup.stack.roles import ROLES, node_options
    from gatepilot_bringup.stack.settings import StackSettings
    from gatepilot_core.ros.context import ros_context
    from gatepilot_core.ros.executor import FlightExecutor

    cv2.setNumThreads(1)
    settings = StackSettings.parse(json.loads(settings_json))
    clean_up.enter_context(ros_context(ros_arguments))
    executor = FlightExecutor()
    for node in ROLES[role](settings, node_options(settings)):
        clean_up.callback(node.destroy_node)
        executor.add_node(node)

    def wake_to_stop() -> None:
        stopping.wait()
        executor.wake()

    (waker := threading.Thread(target=wake_to_stop, daemon=True)).start()
    gc.freeze()  # a collection that walked every imported object would stall a frame
    executor.spin_until(stopping)
    waker.join()  # before what it touches is destroyed


if __name__ == "__main__":
    sys.exit(main())
