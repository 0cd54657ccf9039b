import time

import numpy as np
import pytest
import rclpy
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from rosbags.highlevel import AnyReader
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import String

from gatepilot_core.camera import CameraSettings
from gatepilot_core.dataset import COMMAND, open_dataset
from gatepilot_core.images import encode_jpeg
from gatepilot_core.ros import messages, qos
from gatepilot_core.state import Command
from gatepilot_recorder.conversion.convert import Converter
from gatepilot_recorder.node import RecorderNode, RecorderSettings
from support.bags import LENS, circling, picture, stamp


class Rig:
    def __init__(self, folder):
        self.drone = rclpy.create_node("drone", namespace="/one")
        self.state = self.drone.create_publisher(String, "safety/state", qos.LATCHED)
        self.state.publish(String(data="flying: engaged"))  # before the recorder starts
        self.recorder = RecorderNode(
            RecorderSettings(folder=str(folder), min_free_mb=0),
            CameraSettings(pitch_deg=-10),
            namespace="/one",
            cli_args=["--ros-args", "-r", "camera/image_raw:=/vendor/image"],
        )
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.recorder)

    def publisher(self, kind, topic):
        publisher = self.drone.create_publisher(kind, topic, qos.STREAM)
        self.spin_until(publisher.get_subscription_count)
        return publisher

    def spin_until(self, condition):
        end = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < end
            self.executor.spin_once(0.02)


@pytest.fixture
def rig(ros, tmp_path):
    rig = Rig(tmp_path / "bag")
    yield rig
    rig.executor.shutdown()
    rig.recorder.destroy_node()
    rig.drone.destroy_node()


def test_a_flight_over_dds_becomes_a_standard_bag_and_then_a_labelled_dataset(rig, tmp_path):
    frames, infos = rig.publisher(Image, "/vendor/image"), rig.publisher(CameraInfo, "camera/camera_info")
    odometry, commands = rig.publisher(Odometry, "odom"), rig.publisher(TwistStamped, "cmd_vel")
    for n in range(10):
        frames.publish(messages.image_message(stamp(n / 100), picture(n)))
        infos.publish(messages.camera_info_message(stamp(n / 100), LENS))
        odometry.publish(messages.odometry_message(circling(n / 100)))
        commands.publish(messages.command_message(stamp(n / 100), Command(n, 1, 2, 3)))
    rig.spin_until(lambda: rig.recorder.recording.written >= 42)
    rig.recorder.recording.close()
    with AnyReader([tmp_path / "bag"]) as reader:
        last = {each.topic: reader.deserialize(data, each.msgtype) for each, _, data in reader.messages()}
    assert last["/one/safety/state"].data == "flying: engaged"
    Converter(tmp_path / "data").add(tmp_path / "bag")
    (flight,) = open_dataset(tmp_path / "data")
    assert list(flight.images()) == [encode_jpeg(picture(n)) for n in range(10)]
    np.testing.assert_allclose(flight.labels(("vx", *COMMAND)), [(2, n, 1, 2, 3) for n in range(10)], atol=1e-5)
    assert (flight.info.camera.pitch_deg, flight.info.calibration.fx) == (-10, LENS.fx)
    assert flight.info.source["topics"]["camera"] == "/one/camera/image_raw"


def test_a_backlog_keeps_its_arrival_times(rig, tmp_path):
    odometry, before = rig.publisher(Odometry, "odom"), time.time_ns()
    for n in range(300):
        odometry.publish(messages.odometry_message(circling(n)))
    after = time.time_ns()
    rig.spin_until(lambda: rig.recorder.recording.written >= 301)
    rig.recorder.recording.close()
    with AnyReader([tmp_path / "bag"]) as reader:
        times = [time_ns for each, time_ns, _ in reader.messages() if each.topic == "/one/odom"]
    assert len(times) == 300
    assert before <= min(times) <= max(times) <= after


def test_a_camera_that_sends_compressed_frames_is_not_asked_for_raw_ones_too(rig):
    raw, compressed = (
        rig.publisher(Image, "/vendor/image"),
        rig.publisher(CompressedImage, "camera/image_raw/compressed"),
    )
    compressed.publish(CompressedImage(format="jpeg", data=encode_jpeg(picture(0))))
    raw.publish(messages.image_message(0, picture(0)))
    rig.spin_until(lambda: raw.get_subscription_count() == 0)
    assert compressed.get_subscription_count() == 1
