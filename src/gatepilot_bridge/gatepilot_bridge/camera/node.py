"""The `camera` node."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import av
from av.video.reformatter import VideoReformatter
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image

from gatepilot_bridge.bebop.relay import relay_name
from gatepilot_bridge.camera import sources
from gatepilot_bridge.clocks import ahead_of_monotonic
from gatepilot_bridge.profile import Profile
from gatepilot_bridge.wiring import OnPicture
from gatepilot_core.camera import Calibration
from gatepilot_core.errors import GatepilotError
from gatepilot_core.images import Picture
from gatepilot_core.ros import qos
from gatepilot_core.ros.diagnostics import PERIOD_S, Report, publish_diagnostics
from gatepilot_core.ros.messages import camera_info_message, image_message


class CameraNode(Node):
    """Decodes on a thread of its own, and hands only the newest frame to `on_picture`, on the executor's."""

    def __init__(self, profile: Profile, on_picture: OnPicture, **options: Any) -> None:
        super().__init__("camera", **options)
        self.failure = ""
        self._camera, self._known, self._on_picture = profile.camera, profile.video.lens(), on_picture
        self._image = self.create_publisher(Image, "camera/image_raw", qos.STREAM)
        self._info = self.create_publisher(CameraInfo, "camera/camera_info", qos.STREAM)
        self._newest: tuple[int, av.VideoFrame] | None = None
        self._handled: tuple[int, av.VideoFrame] | None = None
        self._lens: Calibration | None = None
        self._converter = VideoReformatter()  # kept, since a frame's own would set itself up anew each time
        self._decoded = self._used = 0
        self._arrival = self.create_guard_condition(self._on_frame)
        self._closing = threading.Event()
        source, self._plays_once = profile.video.source, False
        if source is None:
            frames = partial(sources.bebop_frames, relay_name(self.context.get_domain_id(), self.get_namespace()))
        else:
            self._plays_once = sources.is_file(source)
            frames = partial(sources.file_frames if self._plays_once else sources.live_frames, source, profile.video)
        publish_diagnostics(self, self._report)
        self._thread = threading.Thread(target=self._read, args=(frames,), name="camera", daemon=True)
        self._thread.start()

    def destroy_node(self) -> None:
        self._closing.set()
        self._thread.join()
        super().destroy_node()

    def _read(self, frames: Callable[[threading.Event], sources.Frames]) -> None:
        while not self._closing.is_set() and self.context.ok():
            try:
                for newest in frames(self._closing):
                    self._newest = newest
                    self._decoded += 1
                    self._arrival.trigger()
                self.failure = "the video has ended"
            except (OSError, av.FFmpegError) as error:  # the whole message would give away a password in the URL
                self.failure = f"cannot read the video: {error.strerror}"
            except IndexError:
                self.failure = "the source holds no video"
            if self._plays_once:
                return
            self._closing.wait(0.5)

    def _on_frame(self) -> None:
        newest = self._newest
        if newest is None or newest is self._handled:
            return
        self._handled = taken, frame = newest
        if self._lens is None or (self._lens.width, self._lens.height) != (frame.width, frame.height):
            try:
                self._lens = self._camera.calibration(frame.width, frame.height, self._known)
            except GatepilotError as error:
                self.failure = str(error)
                return
        self._used += 1
        stamp = max(0, taken + ahead_of_monotonic(lambda: self.get_clock().now().nanoseconds))
        rgb = self._converter.reformat(frame, format="rgb24").to_ndarray()
        self._on_picture(stamp, Picture(rgb), self._lens)
        if self._info.get_subscription_count():
            self._info.publish(camera_info_message(stamp, self._lens))
        if self._image.get_subscription_count():
            self._image.publish(image_message(stamp, rgb))

    def _report(self) -> Report:
        decoded, used, self._decoded, self._used = self._decoded, self._used, 0, 0
        if used:
            self.failure = ""
        elif self.failure:
            self.get_logger().warning(self.failure, throttle_duration_sec=10)
        values = {"rate_hz": decoded / PERIOD_S, "skipped": max(0, decoded - used)}
        return Report("streaming" if used else self.failure or "no frames", values, healthy=used > 0)


class CalibrationNode(Node):
    """Publishes the profile's calibration, for a camera whose own driver has none or a wrong one."""

    def __init__(self, lens: Calibration, **options: Any) -> None:
        super().__init__("camera", **options)
        info = self.create_publisher(CameraInfo, "camera/camera_info", qos.STREAM)
        self.create_timer(0.2, lambda: info.publish(camera_info_message(self.get_clock().now().nanoseconds, lens)))
