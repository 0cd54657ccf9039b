import array
import time

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, TwistStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from gatepilot_bringup.profiles import model_path
from gatepilot_core.clock import stamp_of
from gatepilot_core.images import encode_jpeg
from gatepilot_core.ros.messages import image_message, set_header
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
