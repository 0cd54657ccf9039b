"""A bag as a camera's frames and the drone's motion on one clock: what datasets and replays are both made from."""

import numpy as np
from pydantic import Field

from gatepilot_core.camera import Calibration, CameraSettings
from gatepilot_core.clock import SECOND
from gatepilot_core.errors import BadFrame, GatepilotError
from gatepilot_core.images import decode_frame
from gatepilot_core.parameters import Parameters
from gatepilot_recorder import topics
from gatepilot_recorder.bags import messages
from gatepilot_recorder.motion import Motion, TwistFrame, read_motion
from gatepilot_recorder.timeline import Run, Timed, runs
from gatepilot_recorder.tracks import ChangeTrack, FrameTrack, NumberTrack, Track

NO_ODOMETRY = "none"
_TRIES = 20  # frames, spread over a topic, to find one that decodes


class FootageSettings(Parameters):
    camera_topic: str | None = Field(default=None, description="The frames, where the bag has several cameras.")
    odom_topic: str | None = Field(
        default=None, description="The odometry, where the bag has several; 'none' for no odometry."
    )
    twist_frame: TwistFrame = Field(
        default="auto", description="The frame of the odometry's twist, or 'positions' to ignore it."
    )
    calibration: Calibration | None = Field(
        default=None, description="A camera_calibration YAML file, in place of the bag's."
    )
    fov_deg: float | None = Field(default=None, description="Horizontal field of view, used without a calibration.")
    pitch_deg: float | None = Field(default=None, description="The camera's mounting angle; positive looks down.")


class Footage:
    """With `guess`, doubt about the topics or the twist is no error: the likeliest is taken, and `notes` says so."""

    def __init__(self, tracks: list[Track], settings: FootageSettings, guess: bool = False) -> None:
        self.settings, self._guess = settings, guess
        self.notes: list[str] = []
        self._tracks = tracks
        self.frames = self._find_camera()
        self.namespace = topics.namespace_of(self.frames.topic.name)
        self.odometry = self._find_odometry()
        self.camera = self._find_mount()
        self.lens = settings.calibration or self._find_lens()
        self.runs = runs(self.frames)
        if len(self.runs) > 1:
            self.notes.append(f"the camera's stamps jump back {len(self.runs) - 1} times; each stretch stands alone")

    def tracks[Kind: Track](self, kind: type[Kind], *type_names: str) -> dict[str, Kind]:
        return {t.topic.name: t for t in self._tracks if isinstance(t, kind) and t.topic.type in type_names}

    def place(self, run: Run, track: Track) -> Timed:
        timed, shift = run.place(track)
        if shift:
            self._note(f"{track.topic.name} is on another clock than the camera, and was moved {shift / SECOND:+.3f} s")
        return timed

    def motion(self, run: Run) -> Motion | None:
        if self.odometry is None:
            return None
        indices, stamps = self.place(run, self.odometry)
        rows = self.odometry.rows()[indices]
        try:
            motion, notes = read_motion(stamps, rows, self.settings.twist_frame)
        except GatepilotError as error:
            if not self._guess:
                raise GatepilotError(f"{self.odometry.topic.name}: {error}") from None
            motion, notes = read_motion(stamps, rows, "body")
            notes.append(f"read as the standard has it, although {error}")
        for note in notes:
            self._note(f"{self.odometry.topic.name}: {note}")
        return motion

    def texts(self, relative_name: str) -> list[tuple[int, str]]:
        """Each new value of one of this drone's String topics, with its record time."""
        track = self.tracks(ChangeTrack, messages.STRING).get(self.namespace + relative_name)
        return sorted(track.changes, key=lambda change: change[0]) if track else []

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def _find_camera(self) -> FrameTrack:
        cameras = self.tracks(FrameTrack, *messages.FRAME_TYPES)
        if not cameras:
            raise GatepilotError("it holds no camera frames: no Image or CompressedImage messages")
        wanted = self.settings.camera_topic
        if wanted is None:
            cameras = _without_copies(cameras)
            looks = {name: _looks(track) for name, track in cameras.items()} if len(cameras) > 1 else {}
            cameras = {name: cameras[name] for name in looks if looks[name]} or cameras
            if self._guess and len(cameras) > 1:
                wanted = max(sorted(cameras), key=lambda name: (len(cameras[name]), looks[name]))
                self._guessed(wanted, cameras, "--camera-topic")
        return cameras[str(topics.choose(cameras, wanted, "camera", "--camera-topic"))]

    def _find_odometry(self) -> NumberTrack | None:
        candidates, wanted = self.tracks(NumberTrack, messages.ODOMETRY), self.settings.odom_topic
        if wanted == NO_ODOMETRY:
            return None
        if wanted is None and self._guess and len(candidates) > 1:
            own = self.namespace + topics.ODOM
            wanted = max(sorted(candidates), key=lambda name: (name == own, len(candidates[name])))
            self._guessed(wanted, candidates, "--odom-topic")
        name = topics.choose(candidates, wanted, "odometry", "--odom-topic")
        return candidates[name] if name else None

    def _guessed[Kind: Track](self, name: str, candidates: dict[str, Kind], flag: str) -> None:
        self.notes.append(f"chose {name}; {flag} can name another: {', '.join(sorted(set(candidates) - {name}))}")

    def _find_mount(self) -> CameraSettings:
        recorded = self.texts(topics.CAMERA_MOUNT)
        try:
            camera = CameraSettings.model_validate_json(recorded[0][1] if recorded else "{}")
        except ValueError:
            raise GatepilotError(f"{self.namespace}{topics.CAMERA_MOUNT} does not hold camera settings") from None
        return camera.changed(self.settings.model_dump(include={"fov_deg", "pitch_deg"}, exclude_none=True), "camera")

    def _find_lens(self) -> Calibration | None:
        """image_transport puts it beside the frames. Failing that, the only one is the only camera's."""
        infos = self.tracks(ChangeTrack, messages.CAMERA_INFO)
        folder, _, leaf = self.frames.topic.name.removesuffix("/compressed").rpartition("/")
        track = infos.get(f"{folder}/camera_info")
        if track is None and len(infos) == len(_without_copies(self.tracks(FrameTrack, *messages.FRAME_TYPES))) == 1:
            (track,) = infos.values()
        if track is None or not (lenses := track.lenses()):
            return None
        if len(lenses) > 1:
            self.notes.append(f"{track.topic.name} holds {len(lenses)} different calibrations; the last is used")
        if "rect" in leaf.split("_"):  # rectified frames have the projection's lens, not the camera's
            info = track.changes[-1][1]
            fx, _, cx, _, _, fy, cy = (info.p if hasattr(info, "p") else info.P)[:7]
            lens = {"fx": fx, "fy": fy, "cx": cx, "cy": cy} if fx > 0 else {}
            return lenses[-1].changed({**lens, "distortion": (), "distortion_model": "plumb_bob"}, track.topic.name)
        return lenses[-1]


def _without_copies(cameras: dict[str, FrameTrack]) -> dict[str, FrameTrack]:
    """Of a topic and its /compressed copy, the one with more frames, or else the raw one."""
    best: dict[str, FrameTrack] = {}
    for name in sorted(cameras, key=lambda name: (-len(cameras[name]), name)):
        best.setdefault(name.removesuffix("/compressed"), cameras[name])
    return {track.topic.name: track for track in best.values()}


def _looks(track: FrameTrack) -> tuple[int, ...]:
    """Colour outranks grey, and then large outranks small. Depth, and anything else that is no picture, is empty."""
    for index in range(0, len(track), max(1, len(track) // _TRIES)):
        try:
            message = track.message(index)
            if getattr(message, "format", "").startswith(("16UC1", "32FC1")):
                break
            rgb = decode_frame(message).rgb()
        except BadFrame:
            continue
        return bool(np.ptp(rgb, axis=2).any()), rgb.size
    return ()
