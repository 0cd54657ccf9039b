"""The bridge's nodes over real DDS."""

import math
import socket
import threading
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import av
import numpy as np
import pytest
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import BatteryState, CameraInfo, CompressedImage, Image, Joy
from std_msgs.msg import String, UInt8
from std_srvs.srv import SetBool, Trigger

from bridge.rigs import PROFILES, Drone, shipped
from gatepilot_bridge import wiring
from gatepilot_bridge.emulators.bebop import BebopEmulator, BebopLink
from gatepilot_bridge.profile import Profile
from gatepilot_bringup.preflight.run import check_drone
from gatepilot_core.clock import stamp_of
from gatepilot_core.geometry import Attitude
from gatepilot_core.images import decode_image, encode_jpeg
from gatepilot_core.ros import qos
from gatepilot_core.ros.messages import command_message
from gatepilot_core.state import HOVER, Command, DroneState
from gatepilot_safety.limits import Faults

ODD_DRONE = Path(__file__).with_name("odd_drone.yaml")


class Bench:
    def __init__(self, clean_up):
        self.clean_up, self.executor, self.latest = clean_up, SingleThreadedExecutor(), {}
        self.node = self.add([Node("bench")])

    def add(self, nodes):
        (node,) = nodes
        self.clean_up.callback(node.destroy_node)
        self.executor.add_node(node)
        return node

    def listen(self, kind, topic, profile=qos.NEWEST):
        self.node.create_subscription(kind, topic, lambda message: self.latest.update({topic: message}), profile)

    def wait(self, done):
        deadline = time.monotonic() + 30
        while not done():
            assert time.monotonic() < deadline
            self.executor.spin_once(0.02)

    def wait_for_state(self, word, namespace=""):
        self.wait(lambda: self.latest.get(f"{namespace}airframe/state") == String(data=word))

    def call(self, service):
        client = self.node.create_client(Trigger, service)
        self.wait(client.service_is_ready)
        future = client.call_async(Trigger.Request())
        self.wait(future.done)
        return future.result()


@pytest.fixture
def bench(ros):
    with ExitStack() as clean_up:
        yield Bench(clean_up)


@contextmanager
def in_background(step):
    stop = threading.Event()

    def loop():
        while not stop.wait(0.005):
            step()

    thread = threading.Thread(target=loop)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


class Wasp(Node):
    """The driver of the drone in odd_drone.yaml. Its time runs at twice the usual speed."""

    def __init__(self, stick_qos=1, **options):
        super().__init__("driver", namespace="wasp", **options)
        self.drone, self.armed, self.sticks = Drone(), False, None
        self.create_subscription(Joy, "sticks", lambda message: setattr(self, "sticks", message.axes), stick_qos)
        self.create_subscription(String, "order", self.on_order, 1)
        self.create_service(SetBool, "arm", self.on_arm)
        self.where, self.juice = self.create_publisher(Odometry, "where", 1), self.create_publisher(UInt8, "juice", 1)
        self.eye = self.create_publisher(CompressedImage, "eye/compressed", 1)
        self.create_timer(0.025, self.step)

    def on_arm(self, request, response):
        self.armed = response.success = request.data
        return response

    def on_order(self, order):
        if self.armed:
            {"up": self.drone.takeoff, "down": self.drone.land}[order.data]()

    def step(self):
        down, clockwise, right, ahead, flag = self.sticks or (0, 0, 0, 0, 7)
        assert flag == 7
        self.drone.advance(Command(ahead / 100, -right / 100, -down / 100, -math.radians(clockwise)), 0.05)
        state, message = self.drone.drone.state(), Odometry()
        message.header.stamp = self.get_clock().now().to_msg()
        place, turn, speed = message.pose.pose.position, message.pose.pose.orientation, message.twist.twist.linear
        place.x, place.y, place.z = state.position * (1000, -1000, -1000)
        speed.x, speed.y, speed.z = state.velocity * (1000, -1000, -1000)
        message.twist.twist.angular.z = -state.yaw_rate
        turn.x, turn.y, turn.z, turn.w = Attitude(*np.multiply(state.attitude, (1, -1, -1))).quaternion()
        self.where.publish(message)
        self.juice.publish(UInt8(data=80))
        self.eye.publish(CompressedImage(header=message.header, format="jpeg", data=encode_jpeg(self.drone.frame())))


def test_a_made_up_drone_flies_by_its_yaml_file_alone(bench):
    profile = Profile.load(ODD_DRONE)
    wiring.check_profile(profile, None)
    wasp, command = bench.add([Wasp()]), Command(0.6, -0.4, 0.2, 0.5)
    bench.add(wiring.control_nodes(profile, None))
    bench.listen(String, "airframe/state", qos.LATCHED)
    bench.listen(Odometry, "odom")
    bench.listen(BatteryState, "battery")
    bench.wait_for_state("landed")
    assert wasp.sticks is None
    bench.wait(lambda: bench.call("airframe/takeoff").success)
    bench.wait_for_state("flying")
    commands = bench.node.create_publisher(TwistStamped, "cmd_vel", 1)
    timer = bench.node.create_timer(0.02, lambda: commands.publish(command_message(0, command)))
    bench.wait(lambda: DroneState.from_odometry(bench.latest["odom"]).as_command() == pytest.approx(command, abs=0.1))
    assert wasp.drone.drone.state().as_command() == pytest.approx(command, abs=0.15)
    assert DroneState.from_odometry(bench.latest["odom"]).position == pytest.approx(wasp.drone.drone.position, abs=0.2)
    timer.cancel()
    bench.wait(lambda: wasp.drone.told == HOVER)
    assert "no topics.cut_motors" in bench.call("airframe/cut_motors").message
    assert bench.call("airframe/land").success
    bench.wait_for_state("landed")
    assert wasp.drone.airframe_state == "landed"
    assert bench.latest["battery"].percentage == pytest.approx(0.8)


@contextmanager
def wasp_running(**settings):
    """As a DDS participant of its own, as a real driver is."""
    context = Context()
    context.init()
    wasp, executor = Wasp(context=context, **settings), SingleThreadedExecutor(context=context)
    executor.add_node(wasp)
    with in_background(lambda: executor.spin_once(0.1)):
        yield wasp
    wasp.destroy_node()
    context.shutdown()


def test_the_check_passes_a_sound_drone_and_commands_nothing_even_in_flight(ros):
    heard = []
    with wasp_running() as wasp:
        wasp.create_subscription(String, "/airframe/state", heard.append, qos.LATCHED)
        wasp.drone.takeoff()
        findings = check_drone(Profile.load(ODD_DRONE), None, Faults(), "", False, patience_s=30)
    assert [finding for finding in findings if not finding.passed] == []
    assert {"link", "frames", "odometry", "calibration", "battery", "land"} <= {finding.subject for finding in findings}
    assert (wasp.sticks, heard) == (None, [])


def test_the_check_names_each_fault_with_its_remedy(ros):
    changes = {
        "video.calibration": PROFILES / "lenses/bebop2.yaml",
        "topics.land": [{"topic": "wasp/order", "type": "std_msgs/Bool"}],
        "topics.cut_motors": [{"service": "wasp/amr", "type": "std_srvs/SetBool"}],
        "topics.takeoff": [],
        "topics.battery.scales": [0.001],
    }
    with wasp_running(stick_qos=qos.LATCHED):
        findings = check_drone(Profile.load(ODD_DRONE).changed(changes), None, Faults(), "", False, patience_s=3)
    failures = {finding.subject: finding.text for finding in findings if not finding.passed}
    assert "QoS mismatch on /wasp/sticks" in failures["commands"]
    assert "carries std_msgs/String, not std_msgs/Bool" in failures["land"]
    assert "did you mean /wasp/arm?" in failures["cut_motors"]
    assert "another shape: calibrate" in failures["calibration"]
    assert failures["battery"] == "8%: charge it"


def test_two_bebops_share_a_machine_and_one_hovers_when_its_executor_hangs(bench):
    emulators, frames = {}, {}
    for name, shade in (("a", 60), ("b", 180)):
        drone = Drone()
        drone.frame = lambda shade=shade: np.full((120, 214, 3), shade, np.uint8)
        emulators[name] = emulator = BebopEmulator(drone, BebopLink())
        bench.clean_up.callback(emulator.close)
        bench.clean_up.enter_context(in_background(lambda emulator=emulator: emulator.step(time.monotonic_ns())))
        bench.add(wiring.control_nodes(shipped("bebop2"), emulator.address, namespace=name))
        on_picture = lambda _, picture, lens, name=name: frames.update({name: picture.rgb().mean()})  # noqa: E731
        bench.add(wiring.perception_nodes(shipped("bebop2"), on_picture, namespace=name))
        bench.listen(String, f"{name}/airframe/state", qos.LATCHED)
    bench.wait(lambda: frames == pytest.approx({"a": 60, "b": 180}, abs=3))
    bench.wait(lambda: bench.call("a/airframe/takeoff").success)
    bench.wait_for_state("flying", "a/")
    commands = bench.node.create_publisher(TwistStamped, "a/cmd_vel", 1)
    bench.wait(lambda: commands.publish(command_message(0, Command(vx=1))) or emulators["a"].pcmd[2] > 0)
    deadline = time.monotonic() + 10
    while any(emulators["a"].pcmd) and time.monotonic() < deadline:  # nothing spins meanwhile
        time.sleep(0.01)
    assert not any(emulators["a"].pcmd)
    assert emulators["b"].vehicle.airframe_state == "landed"


def write_video(container, frames, pause=lambda: False):
    stream = container.add_stream("libx264", 30, options={"preset": "ultrafast", "tune": "zerolatency", "g": "5"})
    stream.codec_context.width, stream.codec_context.height = 214, 120
    for index in range(frames):
        pixels = np.full((120, 214, 3), (200, 8 * index % 256, 30), np.uint8)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        if pause():
            break


def test_a_slow_consumer_gets_the_newest_frame_of_a_file_and_a_subscriber_gets_it_too(bench, tmp_path):
    with av.open(tmp_path / "my clip.mp4", "w") as container:
        write_video(container, 30)
    lens = PROFILES / "lenses/bebop2.yaml"
    (tmp_path / "profile.yaml").write_text(f"kind: external\nvideo: {{source: my clip.mp4, calibration: {lens}}}")
    bench.listen(Image, "camera/image_raw")
    bench.listen(CameraInfo, "camera/camera_info")
    seen = []
    camera = bench.add(
        wiring.perception_nodes(Profile.load(tmp_path / "profile.yaml"), lambda *frame: seen.append(frame))
    )
    while not camera.failure:  # the executor is busy for the whole clip
        time.sleep(0.05)
    bench.wait(lambda: len(bench.latest) == 2)
    ((stamp, picture, lens),) = seen
    assert picture.rgb()[60, 100] == pytest.approx((200, 8 * 29, 30), abs=4)
    assert (lens.width, lens.fx) == (214, pytest.approx(537.3 / 4))
    assert stamp == stamp_of(bench.latest["camera/image_raw"]) == stamp_of(bench.latest["camera/camera_info"])
    assert (decode_image(bench.latest["camera/image_raw"]).rgb() == picture.rgb()).all()


def test_an_rtsp_stream_is_read_and_taken_up_again_after_it_drops(bench):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        url = f"rtsp://127.0.0.1:{probe.getsockname()[1]}/camera"
    seen, enough, listening = [], threading.Event(), {"rtsp_flags": "listen", "listen_timeout": 1}
    profile = Profile.parse({"kind": "external", "video": {"source": url, "options": listening}})
    bench.add(wiring.perception_nodes(profile, lambda *frame: seen.append(frame)))

    def stream():
        try:
            with av.open(url, "w", "rtsp", options={"rtsp_transport": "tcp"}) as container:
                write_video(container, 1000, pause=lambda: enough.wait(1 / 30))
        except (OSError, av.FFmpegError):
            time.sleep(0.1)  # the camera node is not listening yet

    for _ in range(2):
        enough.clear()
        with in_background(stream):
            seen.clear()
            try:
                bench.wait(lambda: len(seen) > 8)
            finally:
                enough.set()
        assert seen[-1][1].rgb()[60, 100, 0] == pytest.approx(200, abs=4)
