"""A bag as the cues of a replay: each frame, with the odometry that came before it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from gatepilot_bringup.replay.table import Row
from gatepilot_core.camera import Calibration
from gatepilot_core.clock import SECOND, nanoseconds
from gatepilot_core.errors import GatepilotError
from gatepilot_core.geometry import Attitude
from gatepilot_core.images import Picture, decode_frame
from gatepilot_core.state import Command, DroneState
from gatepilot_core.view import halvings_for
from gatepilot_recorder.footage import Footage
from gatepilot_recorder.parallel import map_frames
from gatepilot_safety.filter import TICK_S
from gatepilot_safety.limits import Limits

TICK_NS = nanoseconds(TICK_S)
LONGEST_WAIT_NS = 30 * SECOND  # the drone has stopped by then, so a longer gap needs no more ticks
STILL_HEIGHT_M = 1.5
LEAD_IN_NS = SECOND  # of odometry before the first frame
SLOW_FRAMES = 2.5  # intervals that the filter waits for a frame, in footage too slow to fly on
LONGEST_INTERVAL_S = 2.0


class Cue(NamedTuple):
    stamp_ns: int
    odometry: list[DroneState]
    message: Any
    picture: Picture | None
    fault: str  # why there is no picture

    def bad_row(self, sent: Command) -> Row:
        return Row(self.stamp_ns, None, sent, None, f"bad frame: {self.fault}")


def timeline(since_ns: int | None, cue: Cue) -> list[tuple[int, int | None]]:
    """The moments from one frame to the next: the filter's ticks, and each odometry message with its index."""
    ticks = (
        () if since_ns is None else range(since_ns + TICK_NS, min(cue.stamp_ns, since_ns + LONGEST_WAIT_NS), TICK_NS)
    )
    moments = [
        *((state.stamp_ns, index) for index, state in enumerate(cue.odometry)),
        *((tick, None) for tick in ticks),
    ]
    return sorted(moments, key=lambda moment: moment[0])


class Playlist:
    """`limits` are the given ones, as far as the footage allows. `footage.notes` says what had to be assumed."""

    def __init__(self, footage: Footage, limits: Limits, view: Calibration) -> None:
        self.footage, self._halvings = footage, halvings_for(view, footage.lens, footage.camera)
        self.limits = self._allow_for_slow_frames(limits)
        self._motions = [footage.motion(run) for run in footage.runs]
        fence = limits.fence
        height = STILL_HEIGHT_M if fence.floor < STILL_HEIGHT_M < fence.ceiling else (fence.floor + fence.ceiling) / 2
        self._still = np.array([fence.centre_x, fence.centre_y, height])
        if footage.odometry is None:
            footage.notes.append(f"with no odometry, the drone is taken to hover at {height:g} m")
        if footage.lens is None:
            footage.notes.append(
                f"with no calibration, the field of view is taken as {footage.camera.fov_deg:g} degrees"
            )

    def __len__(self) -> int:
        return len(self.footage.frames)

    def __iter__(self) -> Iterator[Cue]:
        for run, motion in zip(self.footage.runs, self._motions, strict=True):
            indices, stamps = run.frames
            given = 0 if motion is None else int(np.searchsorted(motion.stamps, stamps[0] - LEAD_IN_NS))
            frames = map_frames(self._frame, self.footage.frames, indices, batch_frames=3)
            for stamp_ns, frame in zip(map(int, stamps), frames, strict=True):
                if motion is None:
                    odometry = [DroneState(stamp_ns, self._still, Attitude(), np.zeros(3))]
                else:
                    due = int(motion.stamps.searchsorted(stamp_ns, "right"))
                    odometry, given = [motion.state(index) for index in range(given, due)], due
                yield Cue(stamp_ns, odometry, *frame)

    def _frame(self, index: int) -> tuple[Any, Picture | None, str]:
        message = None
        try:
            message = self.footage.frames.message(index)
            picture = decode_frame(message, self._halvings)
            if self.footage.lens is not None:
                height, width = picture.pixels.shape[:2]
                self.footage.camera.calibration(width, height, self.footage.lens)
        except GatepilotError as error:
            return message, None, str(error)
        return message, picture, ""

    def _allow_for_slow_frames(self, limits: Limits) -> Limits:
        """Or footage that was thinned to a few frames a second would show nothing but braking."""
        intervals = np.concatenate([np.diff(run.frames.stamps) for run in self.footage.runs]) / SECOND
        usual = float(np.median(intervals)) if len(intervals) else 0.0
        if not 0.75 * limits.faults.frame_timeout < usual <= LONGEST_INTERVAL_S:
            return limits
        timeout = round(SLOW_FRAMES * usual, 2)
        self.footage.notes.append(
            f"at {1 / usual:.1f} frames a second a flight would brake between frames; "
            f"frame_timeout is raised from {limits.faults.frame_timeout:g} to {timeout:g} s"
        )
        return limits.changed({"faults.frame_timeout": timeout})
