"""Writes a flight from plain values as the bag that the recorder would have made. It needs no ROS."""

from pathlib import Path
from typing import Any

import numpy as np

from gatepilot_core.camera import Calibration, CameraSettings
from gatepilot_core.clock import SECOND
from gatepilot_core.geometry import BODY_FRAME, CAMERA_FRAME, COMMAND_FRAME, WORLD_FRAME, Attitude
from gatepilot_core.images import is_jpeg
from gatepilot_core.state import Command, DroneState, GatePose
from gatepilot_recorder import topics
from gatepilot_recorder.bags.messages import typestore
from gatepilot_recorder.bags.writer import BagWriter


class FlightBagWriter(BagWriter):
    """Each message is recorded at its own stamp."""

    def __init__(self, path: Path, lens: Calibration | None = None, camera: CameraSettings | None = None) -> None:
        super().__init__(path)
        self._once = [] if camera is None else [(topics.CAMERA_MOUNT, string(camera.model_dump_json()))]
        self._once += [] if lens is None else [(topics.CAMERA_INFO, camera_info(lens))]

    def frame(self, stamp_ns: int, image: np.ndarray | bytes) -> None:
        """RGB pixels, or a JPEG or PNG file."""
        while self._once:
            self._add(*self._once.pop(), stamp_ns, latched=True)
        self._add(
            topics.COMPRESSED_FRAMES if isinstance(image, bytes) else topics.RAW_FRAMES,
            frame(stamp_ns, image),
            stamp_ns,
        )

    def odometry(self, state: DroneState) -> None:
        self._add(topics.ODOM, odometry(state), state.stamp_ns)

    def command(self, stamp_ns: int, command: Command) -> None:
        self._add(topics.COMMANDS, twist_stamped(stamp_ns, command), stamp_ns)

    def gate(self, stamp_ns: int, gate: GatePose) -> None:
        """The next gate's true pose, with a frame's stamp."""
        pose = _pose(gate[:3], Attitude(yaw=gate.yaw))
        self._add(topics.TRUE_GATE, build("geometry_msgs/PoseStamped", header(stamp_ns, BODY_FRAME), pose), stamp_ns)

    def airframe_state(self, stamp_ns: int, state: str) -> None:
        self._add(topics.AIRFRAME_STATE, string(state), stamp_ns, latched=True)

    def _add(self, topic: str, message: Any, time_ns: int, latched: bool = False) -> None:
        self.write(f"/{topic}", message.__msgtype__, time_ns, serialize(message), latched)


def build(type_name: str, *fields: Any) -> Any:
    """A message of a type such as std_msgs/String, from its fields in order."""
    return typestore().types[type_name.replace("/", "/msg/")](*fields)


def serialize(message: Any) -> memoryview:
    return typestore().serialize_cdr(message, message.__msgtype__)


def string(text: str) -> Any:
    return build("std_msgs/String", str(text))


def header(stamp_ns: int, frame_id: str) -> Any:
    return build("std_msgs/Header", build("builtin_interfaces/Time", *divmod(int(stamp_ns), SECOND)), frame_id)


def frame(stamp_ns: int, image: np.ndarray | bytes) -> Any:
    stamped = header(stamp_ns, CAMERA_FRAME)
    if isinstance(image, bytes):
        return build(
            "sensor_msgs/CompressedImage", stamped, "jpeg" if is_jpeg(image) else "png", np.frombuffer(image, np.uint8)
        )
    height, width, _ = image.shape
    return build("sensor_msgs/Image", stamped, height, width, "rgb8", 0, 3 * width, image.ravel())


def camera_info(lens: Calibration) -> Any:
    projection = np.column_stack([lens.matrix(), np.zeros(3)])
    matrices = (np.ravel(values) for values in (lens.distortion or (0.0,) * 5, lens.matrix(), np.eye(3), projection))
    region = build("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
    start = header(0, CAMERA_FRAME), lens.height, lens.width, lens.distortion_model
    return build("sensor_msgs/CameraInfo", *start, *matrices, 0, 0, region)


def odometry(state: DroneState) -> Any:
    matrix, unknown = state.attitude.matrix(), np.zeros(36)
    pose = build("geometry_msgs/PoseWithCovariance", _pose(state.position, state.attitude), unknown)
    twist = build(
        "geometry_msgs/TwistWithCovariance", _twist(state.velocity @ matrix, state.yaw_rate * matrix[2]), unknown
    )
    return build("nav_msgs/Odometry", header(state.stamp_ns, WORLD_FRAME), BODY_FRAME, pose, twist)


def twist_stamped(stamp_ns: int, command: Command) -> Any:
    twist = _twist(command[:3], (0.0, 0.0, command.yaw_rate))
    return build("geometry_msgs/TwistStamped", header(stamp_ns, COMMAND_FRAME), twist)


def _pose(position: Any, attitude: Attitude) -> Any:
    turn = build("geometry_msgs/Quaternion", *attitude.quaternion())
    return build("geometry_msgs/Pose", build("geometry_msgs/Point", *position), turn)


def _twist(linear: Any, angular: Any) -> Any:
    return build("geometry_msgs/Twist", *(build("geometry_msgs/Vector3", *part) for part in (linear, angular)))
