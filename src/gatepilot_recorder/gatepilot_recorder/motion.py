"""The drone's motion, from odometry that may not keep to the standard."""

from typing import Literal, NamedTuple

import numpy as np

from gatepilot_core.clock import SECOND
from gatepilot_core.errors import GatepilotError
from gatepilot_core.geometry import Attitude, wrap_angle
from gatepilot_core.state import DroneState

TwistFrame = Literal["auto", "body", "level", "world", "positions"]

MAX_GAP_NS = SECOND * 55 // 100  # 5 Hz with one message lost, or 2 Hz
WINDOW_S = 0.4  # over which twist and positions are compared
MOVING = 0.2  # m/s
DIFFERENCE_S = 0.05  # each way, for a rate worked out from poses

_TURNS = {"body": (0, 1, 2), "level": (2,), "world": ()}  # of roll, pitch and yaw, to reach the world frame
_MIRRORS = {"x": (-1, 1, 1), "y": (1, -1, 1), "z": (1, 1, -1), "y and z, as in NED axes": (1, -1, -1)}
_CORRECTIONS = {
    "world": "its twist is in the world frame, not the body's, and was corrected",
    "level": "its twist is in the level frame, not the body's, and was corrected",
    "positions": "its twist is empty, so velocity comes from its positions",
}


class Motion(NamedTuple):
    """Samples in time order. The columns are position, attitude with yaw unwrapped, world velocity and yaw rate."""

    stamps: np.ndarray
    rows: np.ndarray

    def covers(self, at: np.ndarray) -> np.ndarray:
        """Whether each moment has a sample, or lies between two that are close enough."""
        if not len(self.stamps):
            return np.zeros(len(at), bool)
        before, after = np.searchsorted(self.stamps, at, "right") - 1, np.searchsorted(self.stamps, at)
        inside = (before >= 0) & (after < len(self.stamps))
        return inside & (self.stamps.take(after, mode="clip") - self.stamps[before] <= MAX_GAP_NS)

    def at(self, stamps: np.ndarray) -> "Motion":
        origin = self.stamps[0]
        return Motion(stamps, _resample(stamps - origin, self.stamps - origin, self.rows))

    def state(self, index: int) -> DroneState:
        row = self.rows[index]
        roll, pitch, yaw = row[3:6].tolist()
        attitude = Attitude(wrap_angle(roll), pitch, wrap_angle(yaw))
        return DroneState(int(self.stamps[index]), row[:3], attitude, row[6:9], float(row[9]))

    @property
    def altitude(self) -> np.ndarray:
        return self.rows[:, 2]

    @property
    def ground_speed(self) -> np.ndarray:
        return np.hypot(self.rows[:, 6], self.rows[:, 7])


def is_sound(rows: np.ndarray) -> np.ndarray:
    """False for a row with NaN, or with a number too large for anything on a drone."""
    return (np.abs(rows) < 1e8).all(axis=1)


def read_motion(stamps: np.ndarray, numbers: np.ndarray, frame: TwistFrame = "auto") -> tuple[Motion, list[str]]:
    """From sorted rows of position, attitude, linear and angular twist. Also says what was corrected."""
    sound = is_sound(numbers)
    notes = [] if sound.all() else [f"{(~sound).sum()} messages are not finite or have no attitude, and were left out"]
    stamps, first = np.unique(stamps[sound], return_index=True)  # some drivers repeat a measurement
    position, attitude, linear, angular = np.split(numbers[sound][first], 4, axis=1)
    if not len(stamps):
        return Motion(stamps, np.empty((0, 10))), notes
    seconds = (stamps - stamps[0]) / SECOND
    attitude = np.unwrap(attitude, axis=0)
    found: str = frame
    if frame == "auto":
        found = _find_frame(seconds, position, attitude, linear)
        notes += [_CORRECTIONS[found]] if found != "body" else []
    velocity = _rate(seconds, position) if found == "positions" else _to_world(attitude, linear, found)
    if found == "positions" or not angular.any():  # a Bebop's is always zero
        yaw_rate = _rate(seconds, attitude[:, 2:])[:, 0]
    else:
        yaw_rate = _to_world(attitude, angular, found)[:, 2]
    return Motion(stamps, np.column_stack([position, attitude, velocity, yaw_rate])), notes


def _find_frame(seconds: np.ndarray, position: np.ndarray, attitude: np.ndarray, linear: np.ndarray) -> str:
    """The reading of the twist whose integral follows the positions. The standard one stands unless clearly beaten."""
    start = np.arange(len(seconds))
    end = np.searchsorted(seconds, seconds + WINDOW_S - 1e-3)
    start, end = start[end < len(seconds)], end[end < len(seconds)]
    lasting = (seconds[end] - seconds[start])[:, None]

    def mean_velocity(travelled: np.ndarray) -> np.ndarray:
        return (travelled[end] - travelled[start]) / lasting

    actual = mean_velocity(position)
    speed = np.linalg.norm(actual, axis=1)
    moving = (speed > MOVING) & (lasting[:, 0] < WINDOW_S + MAX_GAP_NS / SECOND)
    if moving.sum() < 3 or not np.ptp(position[:, :2], axis=0).any():  # nothing to compare with
        return "body"
    if not linear.any():
        return "positions"

    def error(frame: str, signs: tuple[int, int, int] = (1, 1, 1)) -> float:
        velocity = _to_world(attitude, linear * signs, frame)
        steps = (velocity[1:] + velocity[:-1]) / 2 * np.diff(seconds)[:, None]
        claimed = mean_velocity(np.vstack([np.zeros(3), steps.cumsum(axis=0)]))
        return _trimmed_mean(np.linalg.norm(claimed - actual, axis=1)[moving])

    errors = {frame: error(frame) for frame in _TURNS}
    best = min(errors, key=errors.__getitem__)
    found = best if _clearly_less(errors[best], errors["body"]) else "body"
    # A correction must fit more closely than the standard reading needs to.
    allowed = 0.1 + (0.4 if found == "body" else 0.2) * _trimmed_mean(speed[moving])
    mirrored = {axes: min(error(frame, signs) for frame in ("body", "world")) for axes, signs in _MIRRORS.items()}
    axes = min(mirrored, key=mirrored.__getitem__)
    if mirrored[axes] < allowed and _clearly_less(2 * mirrored[axes], errors[best]):
        fault = f"runs against its positions in {axes}"
    elif errors[found] > allowed:
        fault = f"differs from the change in its positions by {errors[best]:.2f} m/s or more, in whichever frame"
    else:
        return found
    raise GatepilotError(f"its twist {fault}; say which to trust with --twist-frame body, level, world or positions")


def _clearly_less(error: float, other: float) -> bool:
    return error < 0.85 * other - 0.005


def _trimmed_mean(values: np.ndarray) -> float:
    """Without the top tenth, where a relocalisation's jumps are."""
    return float(np.sort(values)[: len(values) - len(values) // 10].mean())


def _to_world(attitudes: np.ndarray, vectors: np.ndarray, frame: str) -> np.ndarray:
    """From the body frame this is Attitude.matrix() @ vector, for a whole bag at once."""
    turned = vectors.copy()
    for axis in _TURNS[frame]:
        angle, a, b = attitudes[:, axis], (axis + 1) % 3, (axis + 2) % 3
        cos, sin = np.cos(angle), np.sin(angle)
        turned[:, a], turned[:, b] = cos * turned[:, a] - sin * turned[:, b], sin * turned[:, a] + cos * turned[:, b]
    return turned


def _rate(seconds: np.ndarray, values: np.ndarray) -> np.ndarray:
    before, after = np.maximum(seconds - DIFFERENCE_S, 0), np.minimum(seconds + DIFFERENCE_S, seconds[-1])
    change = _resample(after, seconds, values) - _resample(before, seconds, values)
    span = np.maximum(after - before, 1e-9)
    return change / span[:, None]


def _resample(at: np.ndarray, times: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.column_stack([np.interp(at, times, column) for column in values.T])
