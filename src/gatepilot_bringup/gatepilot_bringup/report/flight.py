"""What a report shows of a bag, on one clock. Any topic may be missing."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from gatepilot_core.clock import SECOND
from gatepilot_core.errors import GatepilotError
from gatepilot_recorder import topics
from gatepilot_recorder.bags import messages
from gatepilot_recorder.footage import Footage, FootageSettings
from gatepilot_recorder.motion import Motion, read_motion
from gatepilot_recorder.timeline import runs
from gatepilot_recorder.tracks import ChangeTrack, DiagnosticsTrack, FrameTrack, NumberTrack, Track

WALL_CLOCK_NS = 10**9 * SECOND  # simulated time starts near zero, and says nothing of how long the computer took
LONGEST_LATENCY_S = 5.0


class Series(NamedTuple):
    seconds: np.ndarray  # from the start, in order
    values: np.ndarray  # a row for each

    def row_at(self, second: float, max_age_s: float) -> list[float] | None:
        index = np.searchsorted(self.seconds, second + 1e-6) - 1
        return self.values[index].tolist() if index >= 0 and second - self.seconds[index] <= max_age_s else None


class RecordedFlight:
    def __init__(self, tracks: list[Track], settings: FootageSettings) -> None:
        self._tracks = {track.topic.name: track for track in tracks}
        has_camera = settings.camera_topic or any(isinstance(track, FrameTrack) for track in tracks)
        self.footage = Footage(tracks, settings, guess=True) if has_camera else None
        if self.footage:
            self.notes, self._namespace, stretches = self.footage.notes, self.footage.namespace, self.footage.runs
        else:
            wanted = (f"/{topics.ODOM}", f"/{topics.POLICY_COMMANDS}", f"/{topics.COMMANDS}")
            found = [
                (track, end)
                for end in wanted
                for track in tracks
                if isinstance(track, NumberTrack) and track.topic.name.endswith(end)
            ]
            if not found:
                raise GatepilotError("it holds no frames, odometry or commands to report on")
            (clock, end), self.notes = found[0], ["it holds no camera frames"]
            self._namespace, stretches = clock.topic.name.removesuffix(end) + "/", runs(clock)
        self.run = max(stretches, key=lambda run: len(run.frames.stamps))
        self.notes += ["only the longest stretch is shown"] * (len(stretches) > 1)
        self._start_ns = int(self.run.frames.stamps[0])
        self.frame_seconds = self._seconds(self.run.frames.stamps)
        self.policy = self._series(topics.POLICY_COMMANDS, messages.TWIST_STAMPED, 4)
        self.filtered = self._series(topics.COMMANDS, messages.TWIST_STAMPED, 4)
        self.gates = self._series(topics.POLICY_GATE, messages.POSE_STAMPED, 6)  # position, then roll, pitch and yaw
        motion = self._motion()
        states = [motion.state(index) for index in range(len(motion.stamps))] if motion else []
        seconds = self._seconds(np.array([state.stamp_ns for state in states], np.int64))
        self.poses = Series(seconds, np.reshape([(*state.position, *state.attitude) for state in states], (-1, 6)))
        self.measured = Series(seconds, np.reshape([state.as_command() for state in states], (-1, 4)))

    @cached_property
    def span(self) -> tuple[float, float]:
        """It goes on past the last frame, since what the drone did after the camera died matters most."""
        parts = self.frame_seconds, self.filtered.seconds, self.poses.seconds, [at for at, _ in self.safety_states]
        return 0.0, max(float(np.concatenate(parts).max()), 1.0)

    @cached_property
    def safety_states(self) -> list[tuple[float, str]]:
        return self.changes(topics.SAFETY_STATE)

    def changes(self, topic: str) -> list[tuple[float, str]]:
        track = self._tracks.get(self._namespace + topic)
        changes = track.changes if isinstance(track, ChangeTrack) else []
        seconds = self._from_record_times([time_ns for time_ns, _ in changes]).clip(min=0).tolist()
        return sorted(zip(seconds, (text for _, text in changes), strict=True), key=lambda change: change[0])

    def latencies(self) -> dict[str, Series]:
        """In milliseconds."""
        found = {}
        track = self._numbers(topics.COMMANDS, messages.TWIST_STAMPED)
        if track and self.footage and self._start_ns > WALL_CLOCK_NS:
            indices, stamps = self.run.place(track)[0]
            answers = np.isin(stamps, self.run.frames.stamps)
            delays = (np.array(track.times)[indices] - stamps)[answers, None] / 1e6
            if len(delays) and 0 < np.median(delays) < 1e3 * LONGEST_LATENCY_S:
                found["frame's stamp to cmd_vel"] = Series(self._seconds(stamps[answers]), delays)
        diagnostics = self._tracks.get("/diagnostics")
        for word in ("median", "longest") if isinstance(diagnostics, DiagnosticsTrack) else ():
            assert isinstance(diagnostics, DiagnosticsTrack)
            reported = diagnostics.values(f"{self._namespace}inference", f"{word} time for a frame (ms)")
            if pairs := sorted(pair for pair in reported if pair[1] > 0):
                times, values = zip(*pairs, strict=True)
                found[f"inference, {word} in each second"] = Series(self._from_record_times(times), np.c_[values,])
        return found

    def _seconds(self, stamps: np.ndarray) -> np.ndarray:
        return (stamps - self._start_ns) / SECOND

    def _from_record_times(self, times: object) -> np.ndarray:
        return self._seconds(self.run.from_record_times(np.array(times, np.int64)))

    def _numbers(self, topic: str, type_name: str) -> NumberTrack | None:
        track = self._tracks.get(self._namespace + topic)
        return track if isinstance(track, NumberTrack) and track.topic.type == type_name else None

    def _series(self, topic: str, type_name: str, width: int) -> Series:
        if not (track := self._numbers(topic, type_name)):
            return Series(np.zeros(0), np.zeros((0, width)))
        indices, stamps = self.run.place(track)[0]
        return Series(self._seconds(stamps), track.rows()[indices])

    def _motion(self) -> Motion | None:
        if self.footage:
            return self.footage.motion(self.run)
        if not (track := self._numbers(topics.ODOM, messages.ODOMETRY)):
            return None
        indices, stamps = self.run.place(track)[0]
        return read_motion(stamps, track.rows()[indices], "body")[0]
