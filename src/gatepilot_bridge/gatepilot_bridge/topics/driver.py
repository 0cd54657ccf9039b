"""The publishers and service clients through which a drone's own driver is commanded."""

from typing import Any

from rclpy.duration import Duration
from rclpy.node import Node

from gatepilot_bridge.topics.fields import MissingPackage, load_type, set_field
from gatepilot_bridge.topics.interfaces import COMMAND_TYPES, action_message, action_type, check_interfaces
from gatepilot_bridge.topics.settings import Action, TopicSettings
from gatepilot_core.errors import GatepilotError
from gatepilot_core.ros import qos
from gatepilot_core.ros.messages import COMMAND_FRAME, WORLD_FRAME, set_header


class RosDriver:
    def __init__(self, node: Node, settings: TopicSettings, silent: bool) -> None:
        self._node, self._command, self._silent = node, settings.command, silent
        self.lacking = check_interfaces(settings)
        self.has_state = settings.state is not None and not any(lack.startswith("state") for lack in self.lacking)
        self._type = load_type(COMMAND_TYPES[self._command.type])
        self._publisher = node.create_publisher(self._type, self._command.topic, qos.STREAM)
        self._targets: dict[str, Any] = {}
        for action in (*settings.takeoff, *settings.land, *settings.cut_motors):
            try:
                kind = action_type(action)
            except MissingPackage:
                continue
            if (name := action.name) not in self._targets:
                made = node.create_client(kind, name) if action.service else node.create_publisher(kind, name, 10)
                self._targets[name] = made

    def send(self, values: dict[str, float]) -> None:
        message = self._type()
        if self._command.type != "Twist":
            frame = WORLD_FRAME if self._command.frame == "world" else COMMAND_FRAME
            set_header(message.header, self._node.get_clock().now().nanoseconds, frame)
        for path, value in values.items():
            set_field(getattr(message, "twist", message), path, value)
        if not self._silent:
            self._publisher.publish(message)

    def perform(self, actions: tuple[Action, ...]) -> None:
        """Each waits for the answer to the one before."""
        for action in actions:
            action_type(action)
            if not self.is_served(action):
                raise GatepilotError(f"the driver does not offer {action.name}")
        self._perform(actions)

    def is_served(self, action: Action) -> bool:
        target = self._targets[action.name]
        return bool(target.service_is_ready() if action.service else target.get_subscription_count())

    def flush(self) -> None:
        """Gives the last hover time to arrive."""
        self._publisher.wait_for_all_acked(Duration(seconds=0.2))

    def _perform(self, actions: tuple[Action, ...]) -> None:
        if not actions:
            return
        action, rest = actions[0], actions[1:]
        target = self._targets[action.name]

        def on_answer(future: Any) -> None:
            if getattr(future.result(), "success", True):
                self._perform(rest)
            else:
                self._node.get_logger().error(f"{action.service} refused: {future.result()}")

        if action.service:
            target.call_async(action_message(action)).add_done_callback(on_answer)
        else:
            target.publish(action_message(action))
            self._perform(rest)
