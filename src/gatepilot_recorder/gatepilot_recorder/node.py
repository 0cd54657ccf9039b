"""Records a flight's topics as an MCAP rosbag2. Messages are stored as they arrive, and never decoded."""

from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.callback_groups import CallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from sensor_msgs.msg import BatteryState, CameraInfo, CompressedImage, Image, Joy
from std_msgs.msg import String

from gatepilot_core.camera import CameraSettings
from gatepilot_core.ros.diagnostics import Report, publish_diagnostics
from gatepilot_core.ros.parameters import declare
from gatepilot_recorder import flight_bag, topics
from gatepilot_recorder.bags.messages import STRING
from gatepilot_recorder.recording import Message, RecorderSettings, Recording

__all__ = ["RecorderNode", "RecorderSettings"]

COLLECT_S = 0.04

# Best effort, so that a publisher never waits for the recorder, with a queue that rides out a busy moment.
_FRAMES = QoSProfile(depth=60, reliability=ReliabilityPolicy.BEST_EFFORT)
_STREAM = QoSProfile(depth=500, reliability=ReliabilityPolicy.BEST_EFFORT)
_STATE = QoSProfile(depth=20, durability=DurabilityPolicy.TRANSIENT_LOCAL)

RECORDED: tuple[tuple[str, Any, QoSProfile], ...] = (
    (topics.RAW_FRAMES, Image, _FRAMES),
    (topics.COMPRESSED_FRAMES, CompressedImage, _FRAMES),
    (topics.CAMERA_INFO, CameraInfo, _STREAM),
    ("camera/health", String, _STATE),
    (topics.ODOM, Odometry, _STREAM),
    ("battery", BatteryState, _STREAM),
    (topics.AIRFRAME_STATE, String, _STATE),
    (topics.POLICY_GATE, PoseStamped, _STREAM),
    (topics.POLICY_COMMANDS, TwistStamped, _STREAM),
    ("teleop/cmd_vel", TwistStamped, _STREAM),
    ("joy", Joy, _STREAM),
    (topics.COMMANDS, TwistStamped, _STREAM),
    (topics.SAFETY_STATE, String, _STATE),
    (topics.TRUE_GATE, PoseStamped, _STREAM),
    ("/diagnostics", DiagnosticArray, _STREAM),
)


class _Unattended(CallbackGroup):
    """Keeps the executor from waking for each message, which would cost more than storing it."""

    def can_execute(self, entity: Any) -> bool:
        return False


class RecorderNode(Node):
    """Topics are stored under their standard names, however they are remapped."""

    def __init__(self, settings: RecorderSettings, camera: CameraSettings | None = None, **options: Any) -> None:
        super().__init__("recorder", **options)
        self.recording = Recording(declare(self, settings))
        self._mount = camera
        self._complained = False
        self._sim_time = self.get_parameter("use_sim_time").value
        self._unattended = _Unattended()
        self._inputs = {topic: self._subscribe(topic, kind, qos) for topic, kind, qos in RECORDED}
        self.create_timer(COLLECT_S, self._collect, clock=Clock(clock_type=ClockType.STEADY_TIME))
        publish_diagnostics(self, self._report)
        self.get_logger().info(f"recording to {self.recording.path}")

    def destroy_node(self) -> None:
        if self.context.ok():
            self._collect()
        self.recording.close()
        super().destroy_node()

    def _subscribe(self, topic: str, kind: Any, qos: QoSProfile) -> tuple[Subscription, Message]:
        type_name = f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
        subscription = self.create_subscription(kind, topic, lambda _: None, qos, callback_group=self._unattended)
        return subscription, Message(self._stored_name(topic), type_name, 0, b"", latched=qos is _STATE)

    def _collect(self) -> None:
        now_ns, arrived = self.get_clock().now().nanoseconds, {}
        for topic, (subscription, blank) in self._inputs.items():
            with subscription.handle:
                while taken := subscription.handle.take_message(subscription.msg_type, True):
                    cdr, info = taken
                    arrived[topic] = now_ns if self._sim_time else info["received_timestamp"] or now_ns
                    self.recording.add(blank._replace(time_ns=arrived[topic], cdr=cdr))
        frame_ns = arrived.get(topics.RAW_FRAMES, arrived.get(topics.COMPRESSED_FRAMES))
        if self._mount is not None and frame_ns is not None:
            cdr = bytes(flight_bag.serialize(flight_bag.string(self._mount.model_dump_json())))
            self.recording.add(Message(self._stored_name(topics.CAMERA_MOUNT), STRING, frame_ns, cdr, latched=True))
            self._mount = None
        if topics.COMPRESSED_FRAMES in arrived and topics.RAW_FRAMES in self._inputs:  # one copy of a frame is enough
            self.destroy_subscription(self._inputs.pop(topics.RAW_FRAMES)[0])
        while self.recording.stopped and self._inputs:  # so that nothing is sent here in vain
            self.destroy_subscription(self._inputs.popitem()[1][0])

    def _stored_name(self, topic: str) -> str:
        return str(self.resolve_topic_name(topic, only_expand=True))

    def _report(self) -> Report:
        recording = self.recording
        values = {"bag": recording.path, "written": recording.written, "dropped": recording.dropped}
        if not recording.stopped:
            return Report("the disk is too slow" if recording.dropped else "recording", values, not recording.dropped)
        summary = f"recording stopped, because {recording.stopped}"
        if not self._complained:
            self.get_logger().error(f"{summary}; the flight goes on")
            self._complained = True
        return Report(summary, values, healthy=False)
