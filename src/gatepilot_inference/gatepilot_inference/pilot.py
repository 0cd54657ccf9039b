"""From frames and odometry to commands. A flight, a replay and an evaluation all run this."""

from functools import lru_cache
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from gatepilot_core.camera import Calibration, CameraSettings
from gatepilot_core.clock import SECOND
from gatepilot_core.images import Picture
from gatepilot_core.parameters import Parameters
from gatepilot_core.picture_health import PictureCheck, PictureHealth
from gatepilot_core.state import Command, DroneState, GatePose
from gatepilot_core.view import network_view
from gatepilot_inference.card import Kind
from gatepilot_inference.model import Model
from gatepilot_inference.odometry import OdometryHistory
from gatepilot_inference.policies import Moment, NextStatePolicy, Policy, ReactivePolicy
from gatepilot_inference.tracking.policy import TrackingPolicy

POLICIES: dict[Kind, type[Policy]] = {
    "reactive": ReactivePolicy,
    "next_state": NextStatePolicy,
    "tracking": TrackingPolicy,
}
LONGEST_GAP_NS = SECOND
USUAL_STEP_S = 1 / 30  # where the stamps do not say
ODOMETRY_TIMEOUT_S = 1.0


GateOpening = Annotated[
    float | None,
    Field(ge=0.3, le=10, description="The side of the gates' square hole, in metres. Unless set, the model's: 1.2."),
]


class PilotSettings(Parameters):
    gate_opening: GateOpening = None
    camera: CameraSettings = CameraSettings()


class Decision(NamedTuple):
    command: Command
    gate: GatePose | None
    view: np.ndarray
    health: PictureHealth
    state: DroneState | None  # when the frame was taken


class Pilot:
    def __init__(self, model: Model, settings: PilotSettings | None = None) -> None:
        self.model, self.settings = model, settings or PilotSettings()
        self.gate_opening = self.settings.gate_opening or model.card.site_opening
        self._lens: Calibration | None = None
        self._odometry, self._check = OdometryHistory(), PictureCheck()
        self._stamp_ns: int | None = None
        self._without_odometry_s = 0.0
        self.reset()

    @property
    def lacks_odometry(self) -> bool:
        """If so, it commands a hover."""
        return self.model.card.needs_odometry and self._odometry.newest is None

    def reset(self) -> None:
        """Clears the policy's memory."""
        self._policy = POLICIES[self.model.card.kind](self.model, self.gate_opening)

    def set_lens(self, lens: Calibration | None) -> None:
        self._lens = lens

    def add_odometry(self, state: DroneState) -> None:
        if state.is_finite():
            self._odometry.add(state)
            self._without_odometry_s = 0.0

    def step(self, stamp_ns: int, picture: Picture) -> Decision:
        """Raises a GatepilotError for a frame that does not suit the calibration."""
        card, camera = self.model.card, self.settings.camera
        view = network_view(picture, card.view, self._lens, camera)
        dt = self._time_step(stamp_ns)
        if self._without_odometry_s > ODOMETRY_TIMEOUT_S:
            self._odometry.clear()
        self._without_odometry_s += min(dt, ODOMETRY_TIMEOUT_S / 2)
        state, newest = self._odometry.at(stamp_ns), self._odometry.newest
        latest = newest if newest and newest.stamp_ns > stamp_ns else state
        half_view = _half_view(picture.pixels.shape[:2], card.view, self._lens, camera)
        command, gate = self._policy.step(Moment(view, half_view, state, latest, dt))
        return Decision(command, gate, view, self._check.update(stamp_ns, view), state)

    def _time_step(self, stamp_ns: int) -> float:
        gap_ns = 0 if self._stamp_ns is None else stamp_ns - self._stamp_ns
        self._stamp_ns = stamp_ns
        if not 0 <= gap_ns <= LONGEST_GAP_NS:
            self.reset()
            gap_ns = 0
        return gap_ns / SECOND or USUAL_STEP_S


@lru_cache(maxsize=8)
def _half_view(
    shape: tuple[int, int], view: Calibration, known: Calibration | None, camera: CameraSettings
) -> tuple[float, float]:
    lens = camera.calibration(shape[1], shape[0], known)
    down = np.tan(np.arctan(lens.height / 2 / lens.fy) - np.radians(abs(camera.pitch_deg)))
    return min(lens.width / lens.fx, view.width / view.fx) / 2, min(float(down), view.height / view.fy / 2)
