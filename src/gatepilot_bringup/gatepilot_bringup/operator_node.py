"""What an operator does, as a node: it calls the safety node's services and follows its state."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.task import Future
from std_msgs.msg import String
from std_srvs.srv import SetBool, Trigger

from gatepilot_core.errors import GatepilotError
from gatepilot_core.ros import qos
from gatepilot_core.ros.executor import FlightExecutor

RETRY_S = 0.2
REPLY_S = 3.0
SEARCH_S = 5.0


class Operator(Node):
    NAME = "operator"

    def __init__(self, check: Callable[[], None] = lambda: None, **options: Any) -> None:
        """`check` is called while waiting, and may raise to end the wait."""
        super().__init__(self.NAME, **options)
        self.latest: dict[str, str] = {}
        self._check = check
        self._spinner = FlightExecutor(context=self.context)
        self._spinner.add_node(self)
        self._services_by_name = {name: self.create_client(Trigger, name) for name in ("takeoff", "land", "stop")}
        self._services_by_name["cut_motors"] = self.create_client(Trigger, "airframe/cut_motors")
        self._services_by_name["engage"] = self.create_client(SetBool, "engage")
        for topic in ("safety/state", "airframe/state", "sim/score"):
            self.create_subscription(String, topic, partial(self._keep, topic), qos.LATCHED)

    def _keep(self, topic: str, message: String) -> None:
        self.latest[topic] = message.data

    def wait(self, done: Callable[[], object], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not done() and time.monotonic() < deadline:
            self._spinner.spin_once(0.05)
            self._check()
        return bool(done())

    def attend(self) -> None:
        """Takes whatever has arrived."""
        self._spinner.spin_ready()

    def ask(self, name: str, seconds: float) -> tuple[bool, str]:
        """Gives an order once, and returns whether it was accepted and the safety node's words."""
        self.wait(self._services_by_name[name].service_is_ready, seconds)
        if (future := self.send(name)) and self.wait(future.done, REPLY_S) and (reply := future.result()):
            return reply.success, reply.message
        return False, f"nothing answered in the namespace {self.get_namespace()}"

    def send(self, name: str) -> Future | None:
        """Gives an order without waiting. None if nothing serves it."""
        client = self._services_by_name[name]
        request = SetBool.Request(data=True) if name == "engage" else Trigger.Request()
        return client.call_async(request) if client.service_is_ready() else None

    def order(self, name: str, seconds: float) -> str:
        """Asks until the order is accepted, since inputs take a moment to come alive."""
        deadline = time.monotonic() + seconds
        while not (answer := self.ask(name, max(deadline - time.monotonic(), SEARCH_S)))[0]:
            if time.monotonic() > deadline:
                raise GatepilotError(f"{name} was refused: {answer[1]}")
            self.wait(lambda: False, RETRY_S)
        return answer[1]

    def fly(self, seconds: float) -> None:
        """Takes off and engages."""
        self.wait(lambda: self.latest.get("airframe/state") in ("landed", "flying"), seconds)
        for _ in range(3):  # the safety node may ask before it has found the airframe's service
            if self.latest.get("airframe/state") == "landed":
                self.order("takeoff", seconds)
                self.wait(lambda: self.latest["airframe/state"] != "landed", 2.0)
        self.order("engage", seconds)
