"""What is known at each frame's stamp."""

from typing import NamedTuple

import numpy as np

from gatepilot_core.airframe import AirframeState
from gatepilot_core.clock import SECOND
from gatepilot_core.dataset import Sample
from gatepilot_core.errors import GatepilotError
from gatepilot_core.geometry import BODY_FRAME, COMMAND_FRAME
from gatepilot_core.state import Command, GatePose
from gatepilot_recorder import topics
from gatepilot_recorder.bags import messages
from gatepilot_recorder.conversion.settings import ConversionSettings
from gatepilot_recorder.footage import Footage
from gatepilot_recorder.motion import Motion, is_sound
from gatepilot_recorder.timeline import Run, latest
from gatepilot_recorder.tracks import NumberTrack, Track

AIRBORNE_M = 0.15
COMMAND_HOLDS_NS = SECOND // 4
GATE_HOLDS_NS = SECOND // 100  # a pose in the body frame is soon wrong


class Labels(NamedTuple):
    """A row for each frame of a run, with NaN for what is not known."""

    stamps: np.ndarray
    motion: Motion | None
    covered: np.ndarray  # by odometry
    on_ground: np.ndarray
    commands: np.ndarray
    gates: np.ndarray

    def sample(self, row: int, image: bytes) -> Sample:
        state = self.motion.state(row) if self.motion else None
        command, gate = Command(*self.commands[row].tolist()), GatePose(*self.gates[row].tolist())
        return Sample(int(self.stamps[row]), image, state, command, gate)


class Labeller:
    def __init__(self, footage: Footage, settings: ConversionSettings) -> None:
        self.footage, self.settings = footage, settings
        self.commands = self._find_commands()
        self.gates = self._find(messages.POSE_STAMPED, settings.gate_topic, topics.TRUE_GATE, BODY_FRAME)

    def labels(self, run: Run) -> Labels:
        stamps, measured = run.frames.stamps, self.footage.motion(run)
        covered = np.ones(len(stamps), bool) if measured is None else measured.covers(stamps)
        motion = measured.at(stamps) if measured is not None and covered.any() else None
        on_ground = np.zeros(len(stamps), bool)
        if motion:
            motion.altitude[:] -= self.settings.ground_z
            on_ground = covered & (motion.altitude < AIRBORNE_M)
        if changes := self.footage.texts(topics.AIRFRAME_STATE):  # it knows better than a drifting height
            since = np.sort(run.from_record_times(np.array([time for time, _ in changes])))
            states = np.array([*(state for _, state in changes), ""])[latest(since, stamps, 2**62)]
            on_ground = (on_ground & (states != AirframeState.FLYING)) | (states == AirframeState.LANDED)
        commands = self._held(run, self.commands, (0, 1, 2, 3), COMMAND_HOLDS_NS)
        return Labels(
            stamps, motion, covered, on_ground, commands, self._held(run, self.gates, (0, 1, 2, 5), GATE_HOLDS_NS)
        )

    def _held(self, run: Run, track: NumberTrack | None, columns: tuple[int, ...], max_age_ns: int) -> np.ndarray:
        values = np.full((len(run.frames.stamps), len(columns)), np.nan)
        if track is not None:
            indices, stamps = self.footage.place(run, track)
            newest = latest(stamps, run.frames.stamps, max_age_ns)
            known = newest >= 0
            rows = indices[newest[known]]
            values[known] = track.rows()[rows][:, columns]
            values[~is_sound(values)] = np.nan
        return values

    def _find_commands(self) -> NumberTrack | None:
        """A cmd_vel may be tilt, stick position or world velocity. Only its frame, or the user, says that it is not."""
        wanted = self.settings.command_topic
        twists = self.footage.tracks(Track, messages.TWIST, messages.TWIST_STAMPED)
        if wanted is not None and (track := twists.get("/" + wanted.lstrip("/"))):
            name, frame = track.topic.name, getattr(track, "frame_id", "")
            if track.topic.type == messages.TWIST or ("bebop" in name.lower() and frame != COMMAND_FRAME):
                raise GatepilotError(f"{name} is no velocity label: a Bebop's is tilt, and a Tello's is stick position")
        found = self._find(messages.TWIST_STAMPED, wanted, topics.COMMANDS, COMMAND_FRAME)
        doubtful = (name for name, track in twists.items() if getattr(track, "frame_id", "") != COMMAND_FRAME)
        if found is None and (unused := [name for name in doubtful if name.endswith(topics.COMMANDS)]):
            self.footage.notes.append(f"not taken as labels, since they may be tilt: {', '.join(unused)}")
        return found

    def _find(self, type_name: str, wanted: str | None, usual: str, frame: str) -> NumberTrack | None:
        candidates = self.footage.tracks(NumberTrack, type_name)
        if wanted is not None:
            return candidates[str(topics.choose(candidates, wanted, type_name.rpartition("/")[2], ""))]
        track = candidates.get(self.footage.namespace + usual)
        return track if track is not None and track.frame_id == frame else None
