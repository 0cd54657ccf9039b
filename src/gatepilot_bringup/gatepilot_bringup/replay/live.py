"""Plays a bag, with /clock, into the real inference and safety nodes, in a namespace that no airframe shares."""

import itertools
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any

from geometry_msgs.msg import PoseStamped, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import String
from std_srvs.srv import SetBool, Trigger

from gatepilot_bringup.replay.playlist import Cue, Playlist, timeline
from gatepilot_bringup.replay.table import Row
from gatepilot_core.clock import SECOND
from gatepilot_core.errors import GatepilotError
from gatepilot_core.geometry import CAMERA_FRAME, Attitude
from gatepilot_core.ros import qos
from gatepilot_core.ros.context import ros_context
from gatepilot_core.ros.executor import FlightExecutor
from gatepilot_core.ros.messages import camera_info_message, odometry_message
from gatepilot_core.state import HOVER, Command, GatePose
from gatepilot_inference.model import Model
from gatepilot_inference.node import InferenceNode
from gatepilot_inference.pilot import PilotSettings
from gatepilot_recorder import flight_bag, topics
from gatepilot_recorder.bags.messages import IMAGE
from gatepilot_safety.node import SafetyNode
from gatepilot_safety.supervisor import Mode

NAMESPACE = "/replay"  # fixed, so that no flag can point the commands at a drone
DISCOVERY_S = 0.5
PATIENCE_S = 10.0
LONGEST_PAUSE_S = 2.0  # a longer gap in the bag is skipped


def replay_live(playlist: Playlist, model: Model, settings: PilotSettings, rate: float, loop: bool) -> Iterator[Row]:
    with ros_context(), ExitStack() as held:
        executor = FlightExecutor()
        held.callback(executor.shutdown)
        shared: dict[str, Any] = {"namespace": NAMESPACE}

        def start(node: Any) -> Any:
            held.callback(node.destroy_node)
            executor.add_node(node)
            return node

        player = start(Player(playlist, rate, executor, **shared))
        player.wait(DISCOVERY_S)
        player.check_alone()  # before there is any node that could send a command
        shared["parameter_overrides"] = [Parameter("use_sim_time", value=True)]
        start(InferenceNode(model, settings, **shared))
        start(SafetyNode(playlist.limits, expects_gates=model.card.reports_gates, **shared))
        for _ in itertools.count() if loop else range(1):
            yield from map(player.play, playlist)


class Player(Node):
    """Waits for the answer to each frame, so that a slow machine slows the clock and drops nothing."""

    def __init__(self, playlist: Playlist, rate: float, executor: FlightExecutor, **options: Any) -> None:
        super().__init__("player", **options)
        self._lens, self._rate, self._spinner = playlist.footage.lens, rate, executor
        raw = playlist.footage.frames.topic.type == IMAGE
        frames = (Image, topics.RAW_FRAMES) if raw else (CompressedImage, topics.COMPRESSED_FRAMES)
        self._frames = self.create_publisher(*frames, qos.STREAM)
        self._infos = self.create_publisher(CameraInfo, topics.CAMERA_INFO, qos.STREAM)
        self._odometry = self.create_publisher(Odometry, topics.ODOM, qos.STREAM)
        self._time = self.create_publisher(Clock, "/clock", qos.STREAM)
        self._engage, self._stop = self.create_client(SetBool, "engage"), self.create_client(Trigger, "stop")
        self._heard: dict[str, Any] = {"safety/state": String(data=Mode.IDLE)}
        self._listen(String, "safety/state", qos.LATCHED)
        self._listen(PoseStamped, "policy/gate", qos.STREAM)
        self._listen(TwistStamped, "policy/cmd_vel", qos.STREAM)
        self._listen(TwistStamped, topics.COMMANDS, qos.STREAM)
        self._now_ns: int | None = None
        self._due = time.monotonic()

    def play(self, cue: Cue) -> Row:
        self.check_alone()
        if self._now_ns is None:
            self._spin_until(self._connected, "start")
        for moment, index in timeline(self._now_ns, cue):
            self._advance(moment)
            if index is not None:
                self._odometry.publish(odometry_message(cue.odometry[index]))
                self._settle()
        self._advance(cue.stamp_ns)
        if cue.picture is None:
            return cue.bad_row(self._sent())
        if self._lens is not None:
            self._infos.publish(camera_info_message(cue.stamp_ns, self._lens))
            self._settle()
        for topic in ("policy/cmd_vel", "policy/gate"):
            self._heard.pop(topic, None)
        cue.message.header = flight_bag.header(cue.stamp_ns, CAMERA_FRAME)
        self._frames.publish(bytes(flight_bag.serialize(cue.message)))
        self._spin_until(lambda: "policy/cmd_vel" in self._heard, f"answer the frame stamped {cue.stamp_ns}")
        self._settle()
        if self._state().startswith(Mode.LANDING):
            self._call(self._stop, Trigger.Request())
        if self._state().startswith(Mode.IDLE):
            self._call(self._engage, SetBool.Request(data=True))
        policy = Command.from_twist(self._heard["policy/cmd_vel"].twist)
        return Row(cue.stamp_ns, policy, self._sent(), self._gate(), self._state())

    def check_alone(self) -> None:
        """Whatever else sends odometry here is a drone or another replay, and whatever sends /clock is flying by it."""
        for topic, ours in ((topics.ODOM, 1), (topics.AIRFRAME_STATE, 0), ("/clock", 1)):
            if self.count_publishers(topic) > ours:
                name = self.resolve_topic_name(topic)
                raise GatepilotError(f"something else publishes {name}: stop it, or replay in another ROS_DOMAIN_ID")

    def wait(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._spinner.spin_once(left)

    def _listen(self, kind: Any, topic: str, profile: Any) -> None:
        self.create_subscription(kind, topic, lambda message: self._heard.update({topic: message}), profile)

    def _connected(self) -> bool:
        heard = all(each.get_subscription_count() for each in (self._frames, self._odometry, self._time))
        return heard and self._engage.service_is_ready() and self._stop.service_is_ready()

    def _advance(self, now_ns: int) -> None:
        if now_ns == self._now_ns:
            return
        step_s = 0 if self._now_ns is None else min(max(now_ns - self._now_ns, 0) / SECOND, LONGEST_PAUSE_S)
        self._due, self._now_ns = max(self._due + step_s / self._rate, time.monotonic() - 0.1), now_ns
        self.wait(self._due - time.monotonic())
        self._time.publish(Clock(clock=Time(nanoseconds=now_ns).to_msg()))
        self._settle()

    def _settle(self) -> None:
        """Runs every callback that is ready. Within a process, DDS delivers a message as it is published."""
        self._spinner.spin_ready()  # this may only finish a round that was begun
        while self._spinner.spin_ready():
            pass

    def _spin_until(self, done: Callable[[], bool], what: str) -> None:
        end = time.monotonic() + PATIENCE_S
        while not done():
            if time.monotonic() > end:
                raise GatepilotError(f"the nodes did not {what} within {PATIENCE_S:g} s")
            self._spinner.spin_once(0.05)

    def _call(self, client: Any, request: Any) -> None:
        self._spin_until(client.call_async(request).done, f"answer {client.srv_name}")
        self._settle()

    def _state(self) -> str:
        return str(self._heard["safety/state"].data)

    def _sent(self) -> Command:
        return Command.from_twist(self._heard[topics.COMMANDS].twist) if topics.COMMANDS in self._heard else HOVER

    def _gate(self) -> GatePose | None:
        if "policy/gate" not in self._heard:
            return None
        centre, turn = self._heard["policy/gate"].pose.position, self._heard["policy/gate"].pose.orientation
        return GatePose(centre.x, centre.y, centre.z, Attitude.from_quaternion(turn.x, turn.y, turn.z, turn.w).yaw)
