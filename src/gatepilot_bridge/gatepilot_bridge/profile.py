"""An airframe profile: the YAML file that says how to reach a drone and its camera."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from gatepilot_bridge.topics.settings import Topic, TopicSettings
from gatepilot_core.camera import Calibration, CameraSettings
from gatepilot_core.parameters import Parameters


class VideoSettings(Parameters):
    """Where frames come from. With neither a source nor a topic, they are already on camera/image_raw."""

    source: str | None = Field(None, min_length=1, description="A V4L2 device, a stream's URL or a video file.")
    options: dict[str, str | int | float] = Field(
        {}, description="FFmpeg's input options, such as video_size and framerate."
    )
    topic: Topic | None = Field(None, description="An existing Image or CompressedImage topic.")
    compressed: bool = Field(False, description="The topic is a CompressedImage; implied by the ending /compressed.")
    info_topic: Topic | None = Field(None, description="Its CameraInfo; by default camera_info beside the topic.")
    calibration: Path | None = Field(None, description="A camera_calibration YAML file; it outranks CameraInfo.")
    delay_s: float = Field(0.0, ge=0, le=1, description="From exposure to arrival, where the source cannot tell.")

    @model_validator(mode="after")
    def _check_one_origin(self) -> Self:
        if self.source and self.topic:
            raise ValueError("give a source or a topic, not both")
        return self

    def lens(self) -> Calibration | None:
        return Calibration.from_file(self.calibration) if self.calibration else None


class OdometrySettings(Parameters):
    """A nav_msgs/Odometry topic from a driver or a tracking camera."""

    topic: Topic = Field(description="The Odometry topic.")
    twist_frame: Literal["body", "level", "world"] = Field("body", description="The frame of its velocity.")
    axes: Literal["flu", "frd"] = Field("flu", description="Forward-left-up and z up, or forward-right-down and NED.")
    scale: float = Field(1.0, gt=0, description="Metres to one of its units of length.")
    pitch_deg: float = Field(0.0, ge=-90, le=90, description="The sensor's mounting angle; positive looks down.")
    offset_m: tuple[float, float, float] = Field((0, 0, 0), description="The sensor's place: forward, left, up.")
    max_variance: float | None = Field(None, gt=0, description="A position variance above this means lost tracking.")


class TiltSettings(Parameters):
    """The velocity-to-tilt controller, for drones that take tilt."""

    max_deg: float = Field(20.0, ge=5, le=35, description="The most tilt ever asked for.")
    gain: float = Field(3.0, gt=0, le=6, description="Acceleration asked for each m/s of error, in 1/s.")
    lag_s: float = Field(0.2, ge=0.02, le=1, description="The time constant with which the drone takes up a tilt.")
    drag: float = Field(0.3, ge=0, le=2, description="Deceleration for each m/s of speed, in 1/s.")


class BebopSettings(Parameters):
    max_climb_rate: float = Field(2.0, ge=0.5, le=2.5, description="Set on the drone and read back, in m/s.")
    max_yaw_rate_deg: float = Field(150.0, ge=10, le=200, description="Set on the drone and read back, in deg/s.")


class M100Settings(Parameters):
    baud: Literal[115200, 230400, 460800, 921600] = Field(230400, description="As set in DJI Assistant.")
    key_file: Path | None = Field(None, description="A file with the app id and key, in place of the environment.")
    encrypt: bool = Field(False, description="Encrypt with the app key, for a serial link that goes by radio.")


_GROUPS_OF_KIND = {
    "sim": {"camera"},
    "external": {"camera", "video"},
    "bebop2": {"camera", "video", "tilt", "bebop"},
    "m100": {"camera", "video", "tilt", "odometry", "m100"},
    "topics": {"camera", "video", "tilt", "odometry", "topics"},
}


class Profile(Parameters):
    kind: Literal["sim", "external", "bebop2", "m100", "topics"] = Field(description="What carries the commands.")
    camera: CameraSettings = Field(default_factory=CameraSettings)
    video: VideoSettings = Field(default_factory=VideoSettings)
    odometry: OdometrySettings | None = None
    tilt: TiltSettings = Field(default_factory=TiltSettings)
    bebop: BebopSettings = Field(default_factory=BebopSettings)
    m100: M100Settings = Field(default_factory=M100Settings)
    topics: TopicSettings | None = None

    @model_validator(mode="after")
    def _check_groups(self) -> Self:
        for name, field in type(self).model_fields.items():
            unused = name != "kind" and name not in _GROUPS_OF_KIND[self.kind]
            if unused and getattr(self, name) != field.get_default(call_default_factory=True):
                raise ValueError(f"'{name}' has no effect with kind {self.kind}")
        if self.kind == "topics":
            if self.topics is None:
                raise ValueError("kind topics needs a 'topics' group")
            if (self.odometry is None) == (self.topics.telemetry is None):
                raise ValueError("kind topics needs either 'odometry' or 'topics.telemetry'")
        return self

    @classmethod
    def load(cls, path: Path) -> Self:
        """Files that the profile names are found from its own folder."""
        profile = super().load(path)
        files = {"video.calibration": profile.video.calibration, "m100.key_file": profile.m100.key_file}
        if profile.video.source and "://" not in profile.video.source:
            files["video.source"] = Path(profile.video.source)
        found = {name: str(path.absolute().parent / file.expanduser()) for name, file in files.items() if file}
        return profile.changed(found, str(path))
