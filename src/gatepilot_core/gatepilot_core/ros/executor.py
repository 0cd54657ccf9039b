"""An executor that costs a message microseconds.

rclpy's own builds a wait set, a task and three coroutines for each callback, and then wakes itself to look again.
This one keeps its wait set, and calls subscriptions, timers and guard conditions directly. Whatever is rare, such as
a service or a change to the nodes, it leaves to rclpy's.
"""

import threading
import time
from contextlib import ExitStack, suppress
from typing import Any

from rclpy.exceptions import InvalidHandle
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.impl.implementation_singleton import rclpy_implementation

from gatepilot_core.clock import nanoseconds

ROUND_S = 0.5  # at least this often rclpy looks at everything, QoS events and waiting coroutines too


class FlightExecutor(SingleThreadedExecutor):
    """The callbacks of subscriptions, timers and guard conditions must be plain functions, not coroutines."""

    def spin_until(self, stopping: threading.Event) -> None:
        """`wake` makes it notice `stopping` at once."""
        while not stopping.is_set():
            self.spin_ready()
            with ExitStack() as held, suppress(InvalidHandle):  # something was destroyed meanwhile: look again
                self._spin_directly(held, time.monotonic() + ROUND_S, stopping)

    def spin_ready(self) -> bool:
        """One round of rclpy's, with no waiting. Says whether anything ran."""
        ran = False
        with suppress(TimeoutException):
            while True:
                task, _, _ = self.wait_for_ready_callbacks(timeout_sec=0)
                task()
                task.result()  # raises what the callback raised
                ran = True
        return ran

    def _spin_directly(self, held: ExitStack, end: float, stopping: threading.Event) -> None:
        subscriptions, guards, timers, *_ = kinds = [
            [entity for node in self.get_nodes() for entity in getattr(node, kind) if self.can_execute(entity)]
            for kind in ("subscriptions", "guards", "timers", "clients", "services")
        ]
        guards.append(self._guard)
        context: Any = self.context.handle
        wait_set = rclpy_implementation.WaitSet(*map(len, kinds), 0, context)
        adders = "add_subscription", "add_guard_condition", "add_timer", "add_client", "add_service"
        additions = [
            (getattr(wait_set, add), entity.handle) for add, kind in zip(adders, kinds, strict=True) for entity in kind
        ]
        held.enter_context(context)
        for _, handle in additions:
            held.enter_context(handle)  # one that is destroyed from now on lasts until this returns
        takers = {each.handle.pointer: (each.handle.take_message, each) for each in subscriptions}
        timers_at, guards_at = ({each.handle.pointer: each for each in kind} for kind in (timers, guards))
        ready, wanted_elsewhere = wait_set.get_ready_entities, False
        while not wanted_elsewhere and (left := end - time.monotonic()) > 0 and not stopping.is_set():
            wait_set.clear_entities()
            for add, handle in additions:
                add(handle)
            wait_set.wait(nanoseconds(left))
            for pointer in ready("subscription"):
                take, subscription = takers[pointer]
                if taken := take(subscription.msg_type, subscription.raw):
                    subscription.callback(taken[0])
            for pointer in ready("guard_condition"):
                if (guard := guards_at.get(pointer)) is self._guard:
                    wanted_elsewhere = True
                elif guard is not None:  # or it is a timer's own
                    guard.callback()
            for timer in map(timers_at.__getitem__, ready("timer")):
                if timer.handle.is_timer_ready():
                    timer.handle.call_timer()
                    timer.callback()
            wanted_elsewhere |= bool(ready("service") or ready("client"))
