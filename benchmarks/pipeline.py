"""One measurement of a pipeline: a camera process sends frames and odometry, and times the answers on cmd_vel."""

import os
import signal
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
import psutil
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.serialization import serialize_message
from sensor_msgs.msg import CompressedImage, Image

from gatepilot_bringup.operator_node import Operator
from gatepilot_bringup.profiles import model_path
from gatepilot_core.clock import SECOND
from gatepilot_core.images import encode_jpeg
from gatepilot_core.ros import qos
from gatepilot_core.ros.executor import FlightExecutor
from gatepilot_core.ros.messages import image_message, odometry_message
from gatepilot_core.state import Command
from gatepilot_sim.simulation import SimSettings, Simulation

HERE = Path(__file__).parent
STAMP = struct.Struct("<iI")  # four bytes into each message
WARM_UP_S = 1.5


class Case(NamedTuple):
    model: str = "racer"
    size: tuple[int, int] = (856, 480)
    compressed: bool = False
    rate_hz: float = 60
    seconds: float = 10
    way: str = "fly"  # or launch, or plain for the baseline
    record: bool = False
    busy: bool = False  # another program wants a whole core
    own_camera: bool = False  # the bridge decodes an H.264 file, and no frame crosses DDS


class Result(NamedTuple):
    median_ms: float
    p99_ms: float
    cpu_percent: float
    sent: int
    answered: int
    longest_silence_ms: float
    first_command_s: float
    most_mb: float
    grown_mb: float


@cache
def _messages(size: tuple[int, int], compressed: bool) -> tuple[list[bytes], bytes]:
    """A hover before a gate. Each frame has its own noise, or the stack would rightly call the picture frozen."""
    simulation = Simulation(SimSettings(width=size[0], height=size[1], airborne=True, odometry_noise=0))
    pictures = [simulation.frame() for _ in range(4)]
    frames = [
        CompressedImage(format="jpeg", data=encode_jpeg(picture, 85)) if compressed else image_message(0, picture)
        for picture in pictures
    ]
    return list(map(serialize_message, frames)), serialize_message(odometry_message(simulation.odometry(0)))


class Camera(Node):
    def __init__(self, case: Case) -> None:
        super().__init__("camera")
        self.sent: dict[bytes, float] = {}
        self.heard: list[tuple[float, bytes]] = []
        self.first_command_at, self.stopping = 0.0, threading.Event()
        self._case, self._payloads = case, _messages(case.size, case.compressed)
        kind, suffix = (CompressedImage, "/compressed") if case.compressed else (Image, "")
        self._frames = self.create_publisher(kind, f"camera/image_raw{suffix}", qos.STREAM)
        self._odometry = self.create_publisher(Odometry, "odom", qos.STREAM)
        answers = "policy/cmd_vel" if case.own_camera else "cmd_vel"  # only there does each stamp stand for a frame
        self.create_subscription(TwistStamped, answers, self._on_command, 100, raw=True)
        self.first = self.create_subscription(TwistStamped, "policy/cmd_vel", self._on_first, qos.NEWEST, raw=True)

    def _on_command(self, raw: bytes) -> None:
        self.heard.append((time.perf_counter(), raw[4:12]))

    def _on_first(self, _: bytes) -> None:
        self.first_command_at = self.first_command_at or time.perf_counter()
        self.destroy_subscription(self.first)

    def send(self) -> None:
        (frames, odometry), period, due = self._payloads, 1 / self._case.rate_hz, time.perf_counter()
        while not self.stopping.is_set():
            # Odometry comes between frames, as it does from a drone whose sensors are not in step.
            self._odometry.publish(_stamped(odometry))
            frame = _stamped(frames[len(self.sent) % len(frames)])
            time.sleep(max(0, due + period / 2 - time.perf_counter()))
            if not self._case.own_camera:
                self.sent[frame[4:12]] = time.perf_counter()
                self._frames.publish(frame)
            due = max(due + period, time.perf_counter() - period)
            time.sleep(max(0, due - time.perf_counter()))


def _stamped(message: bytes) -> bytes:
    return b"".join([message[:4], STAMP.pack(*divmod(time.time_ns(), SECOND)), memoryview(message)[12:]])


@contextmanager
def _started(*command: object, environment: dict[str, str] | None = None) -> Iterator[psutil.Process]:
    words = list(map(str, command))
    process = subprocess.Popen(words, env=environment, stdout=subprocess.DEVNULL, start_new_session=True)
    try:
        yield psutil.Process(process.pid)
    finally:
        os.killpg(process.pid, signal.SIGINT)
        process.wait()


def _camera_profile(case: Case, folder: Path) -> Path:
    """One second of flight is encoded, and its packets are repeated for as long as the case lasts."""
    (width, height), rate = case.size, round(case.rate_hz)
    simulation = Simulation(SimSettings(width=width, height=height, airborne=True))
    with av.open(folder / "camera.mkv", "w") as container:
        stream = container.add_stream("libx264", rate, {"tune": "zerolatency"}, width=width, height=height)
        packets = []
        for _ in range(rate):
            simulation.advance(Command(vx=0.5), 1 / rate)
            packets += map(bytes, stream.encode(av.VideoFrame.from_ndarray(simulation.frame(), "rgb24")))
        for index in range(round(case.seconds + 30) * rate):
            packet = av.Packet(packets[index % rate])
            packet.stream, packet.time_base, packet.pts, packet.dts = stream, Fraction(1, rate), index, index
            container.mux(packet)
    (profile := folder / "drone.yaml").write_text("{kind: external, video: {source: camera.mkv}}")
    return profile


def _start(case: Case, held: ExitStack, airframe: object, folder: Path) -> list[psutil.Process]:
    if case.way == "plain":
        environment = {name: value for name, value in os.environ.items() if "PROFILES_FILE" not in name}
        environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
        roles = ("infer", model_path(case.model)), ("clamp",)
        script = sys.executable, HERE / "plain_pipeline.py"
        return [held.enter_context(_started(*script, *role, environment=environment)) for role in roles]
    given = {"airframe": airframe, "limits": "race", "model": case.model} | ({"record": folder} if case.record else {})
    if case.way == "launch":
        command = ["ros2", "launch", "gatepilot_bringup", "fly.launch.py", *(f"{a}:={b}" for a, b in given.items())]
    else:
        command = [sys.executable, "-m", "gatepilot_bringup", "fly", *(f"--{a}={b}" for a, b in given.items())]
    return [held.enter_context(_started(*command))]


def measure(case: Case) -> Result:
    """Needs a ROS context."""
    with ExitStack() as held:
        folder = Path(held.enter_context(tempfile.TemporaryDirectory()))
        airframe = _camera_profile(case, folder) if case.own_camera else "external"
        camera, executor = Camera(case), FlightExecutor()
        held.callback(camera.destroy_node)
        executor.add_node(camera)
        for work in (camera.send, lambda: executor.spin_until(camera.stopping)):
            (thread := threading.Thread(target=work)).start()
            held.callback(thread.join)
        held.callback(camera.stopping.set)
        began, roots = time.perf_counter(), _start(case, held, airframe, folder)
        while not camera.first_command_at and time.perf_counter() < began + 30:
            time.sleep(0.05)
        if case.way != "plain":
            (operator := Operator()).order("engage", 30)
            operator.destroy_node()
        if case.busy:
            spin = "import signal; signal.signal(2, signal.SIG_DFL)\nwhile True: pass"
            held.enter_context(_started(sys.executable, "-c", spin))
        time.sleep(WARM_UP_S)
        processes = [process for root in roots for process in (root, *root.children(recursive=True))]
        start, (cpu_before, memory_before) = time.perf_counter(), _use(processes)
        time.sleep(case.seconds)
        end, (cpu_after, memory) = time.perf_counter(), _use(processes)
        time.sleep(0.3)
    if case.own_camera:  # each frame was due at its stamp
        offset = time.time() - time.perf_counter()
        camera.sent = {stamp: np.dot(STAMP.unpack(stamp), (1, 1e-9)) - offset for _, stamp in camera.heard}
    sent = {stamp: at for stamp, at in camera.sent.items() if start <= at < end}
    latencies = [1e3 * (at - sent[stamp]) for at, stamp in camera.heard if stamp in sent]
    return Result(
        *np.percentile(latencies or [np.nan], (50, 99)).tolist(),
        cpu_percent=100 * (cpu_after - cpu_before) / (end - start),
        sent=1 + round(np.ptp(list(sent.values())) * case.rate_hz) if case.own_camera else len(sent),
        answered=len(latencies),
        longest_silence_ms=1e3 * np.diff([start, *(at for at, _ in camera.heard if start <= at < end), end]).max(),
        first_command_s=camera.first_command_at - began,
        most_mb=memory.max(),
        grown_mb=(memory - memory_before).max(),
    )


def _use(processes: list[psutil.Process]) -> tuple[float, np.ndarray]:
    """Processor seconds in all, and each one's resident megabytes."""
    seconds = sum(sum(process.cpu_times()[:2]) for process in processes)
    return seconds, np.array([process.memory_info().rss / 1e6 for process in processes])
