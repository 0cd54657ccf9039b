import array
import time

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image
from visualization_msgs.msg import MarkerArray

from gatepilot_bringup.profiles import model_path
from gatepilot_core.clock import stamp_of
from gatepilot_core.geometry import Attitude
from gatepilot_core.images import decode_image, encode_jpeg
from gatepilot_core.overlay import GATE
from gatepilot_core.ros.messages import image_message, odometry_message, set_header
from gatepilot_core.state import DroneState
from gatepilot_inference import live_view
from gatepilot_inference.model import Model
from gatepilot_inference.node import InferenceNode
from gatepilot_inference.pilot import PilotSettings
from gatepilot_sim.simulation import SimSettings, Simulation


class Bench:
    def __init__(self):
        self.node, self.executor = Node("bench"), SingleThreadedExecutor()
        self.inference = InferenceNode(Model(model_path("cmvae")), PilotSettings())
        self.commands, self.gates, self.reports = [], [], []
        self.frame = Simulation(SimSettings(airborne=True)).frame()
        self.raw = self.node.create_publisher(Image, "camera/image_raw", 10)
        self.compressed = self.node.create_publisher(CompressedImage, "camera/image_raw/compressed", 10)
        listening = [
            self.node.create_subscription(TwistStamped, "policy/cmd_vel", self.commands.append, 10),
            self.node.create_subscription(PoseStamped, "policy/gate", self.gates.append, 10),
            self.node.create_subscription(DiagnosticArray, "/diagnostics", self.reports.append, 10),
        ]
        self.executor.add_node(self.node)
        self.executor.add_node(self.inference)
        self.until(lambda: self.raw.get_subscription_count() and self.compressed.get_subscription_count())
        self.until(lambda: all(subscription.get_publisher_count() for subscription in listening))

    def until(self, done):
        deadline = time.monotonic() + 10
        while not done():
            assert time.monotonic() < deadline
            self.executor.spin_once(0.02)

    def answer(self, publisher, message):
        count = len(self.commands)
        publisher.publish(message)
        self.until(lambda: len(self.commands) > count)
        return self.commands[-1]

    def reported(self, key):
        return {value.key: value.value for report in self.reports for value in report.status[0].values}.get(key)


@pytest.fixture
def bench(ros):
    yield (bench := Bench())
    bench.inference.destroy_node()
    bench.node.destroy_node()


def test_raw_padded_and_compressed_frames_get_the_same_answer_with_their_own_stamps(bench):
    jpeg = CompressedImage(format="jpeg", data=array.array("B", encode_jpeg(bench.frame)))
    set_header(jpeg.header, 5, "a")
    rows = np.pad(bench.frame[..., ::-1].reshape(240, -1), ((0, 0), (0, 7)))
    padded = Image(height=240, width=320, step=967, encoding="bgr8", data=array.array("B", rows.tobytes()))
    set_header(padded.header, 7_000_000_001, "odd length")
    answers = [
        bench.answer(bench.compressed, jpeg),
        bench.answer(bench.raw, image_message(6, bench.frame)),
        bench.answer(bench.raw, padded),
    ]
    assert list(map(stamp_of, answers)) == [5, 6, 7_000_000_001]
    assert answers[1].twist == answers[2].twist
    assert answers[0].twist.linear.x == pytest.approx(answers[1].twist.linear.x, abs=0.2)
    bench.until(lambda: len(bench.gates) == 3)
    assert (stamp_of(bench.gates[1]), bench.gates[1].header.frame_id) == (6, "base_link")
    assert bench.gates[1].pose.position.x == pytest.approx(4, abs=0.6)


def test_frames_that_waited_are_dropped_for_the_newest(bench):
    for stamp_ns in range(1, 6):
        bench.raw.publish(image_message(stamp_ns, bench.frame))
    time.sleep(0.3)
    bench.until(lambda: bench.commands)
    assert stamp_of(bench.commands[0]) == 5


def test_bad_frames_are_counted_named_once_and_skipped(bench, capfd):
    short, unknown = image_message(1, bench.frame), image_message(2, bench.frame)
    short.data, unknown.encoding = short.data[:100], "32FC7"
    for message in (short, short, unknown):
        bench.raw.publish(message)
        deadline = time.monotonic() + 0.2
        bench.until(lambda deadline=deadline: time.monotonic() > deadline)
    assert stamp_of(bench.answer(bench.raw, image_message(3, bench.frame))) == 3
    bench.until(lambda: bench.reported("frames") == "1")
    assert bench.reported("bad frames") == "3"
    log = capfd.readouterr().err
    assert (log.count("needs 230400 bytes, but holds 100"), log.count("unknown image encoding '32FC7'")) == (1, 1)


def test_nothing_is_drawn_or_decoded_and_no_odometry_is_read_until_someone_watches(bench, monkeypatch):
    monkeypatch.setattr(live_view, "annotated", None)
    monkeypatch.setattr(Model, "decode", None)
    bench.answer(bench.raw, image_message(1, bench.frame))
    assert bench.node.count_subscribers("odom") == 0


def test_the_live_view_shows_the_gate_where_it_is(bench):
    heard = {}
    for topic, kind in {"view/image": Image, "policy/decoded": Image, "view/markers": MarkerArray}.items():
        bench.node.create_subscription(kind, topic, lambda message, topic=topic: heard.update({topic: message}), 1)
    odometry = bench.node.create_publisher(Odometry, "odom", 1)
    bench.until(odometry.get_subscription_count)
    odometry.publish(odometry_message(DroneState(1, np.array([10, 20, 1.5]), Attitude(yaw=np.pi / 2), np.zeros(3))))
    for stamp_ns in (1, 50_000_000):  # the first may overtake the odometry
        bench.answer(bench.raw, image_message(stamp_ns, bench.frame))
    bench.until(lambda: len(heard) == 3)

    drawn = np.argwhere((decode_image(heard["view/image"]).rgb() == GATE).all(axis=2))
    assert drawn.mean(axis=0) == pytest.approx((180 - 240 * 0.5 / 4, 240), abs=12)  # 4 m ahead and 0.5 m up
    assert np.ptp(drawn[:, 0]) == pytest.approx(240 * 1.2 / 4, abs=12)
    markers = {marker.ns: marker for marker in heard["view/markers"].markers}
    corners = np.array([(point.x, point.y, point.z) for point in markers["gate"].points[:4]])
    assert corners.mean(axis=0) == pytest.approx((10, 24, 2), abs=0.6)
    assert {marker.header.frame_id for marker in markers.values()} == {"odom"}
    decoded = decode_image(heard["policy/decoded"]).rgb()
    seen = bench.frame[::15, ::20].astype(int)
    assert np.abs(decoded[::4, ::4] - seen).mean() < np.abs(decoded[::-4, ::4] - seen).mean() / 1.5


def test_the_transforms_put_the_optical_axis_ahead_and_down():
    drone = DroneState(1, np.array([1.0, 2, 3]), Attitude(0.1, 0.2, 0.3), np.zeros(3))
    turns = {}
    for link in live_view.transforms(1, drone, camera_pitch_deg=30):
        turn = link.transform.rotation
        turns[link.header.frame_id, link.child_frame_id] = Attitude.from_quaternion(turn.x, turn.y, turn.z, turn.w)
    assert turns["odom", "base_link"] == pytest.approx((0.1, 0.2, 0.3))
    assert turns["odom", "base_stabilized"] == pytest.approx((0, 0, 0.3))
    right, _, ahead = turns["base_link", "camera_optical"].matrix().T
    assert [*right, *ahead] == pytest.approx([0, -1, 0, 0.866, 0, -0.5], abs=1e-3)
