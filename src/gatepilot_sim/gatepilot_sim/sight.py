"""Which gates a camera can see."""

import numpy as np

from gatepilot_core.camera import Calibration
from gatepilot_core.geometry import wrap_angle
from gatepilot_core.state import DroneState, GatePose
from gatepilot_sim.render.painter import NEAR, Viewpoint

_ALONG = np.array([-0.75, -0.25, 0.25, 0.75])
_ACROSS = np.concatenate([_ALONG, _ALONG, np.ones(4), -np.ones(4)])
_UP = np.roll(_ACROSS, 8)
VISIBLE_SHARE = 0.3


def share_in_view(poses: np.ndarray, opening: float, state: DroneState, *lenses: Calibration) -> np.ndarray:
    """For each gate, the share of its opening's outline that lies in the picture of every one of these lenses."""
    sine, cosine = np.sin(poses[:, 3:]), np.cos(poses[:, 3:])
    outline = np.stack([-sine * _ACROSS, cosine * _ACROSS, np.ones_like(sine) * _UP], axis=2) * opening / 2
    inside = np.ones(outline.shape[:2], bool)
    for lens in lenses:
        eye = Viewpoint(lens, state.position, state.attitude.matrix())
        x, y, depth = ((poses[:, None, :3] + outline - state.position) @ eye.projection.T).transpose(2, 0, 1)
        inside &= (depth > NEAR) & (x > 0) & (y > 0) & (x < lens.width * depth) & (y < lens.height * depth)
    return inside.mean(axis=1)


def seen_from(state: DroneState, pose: np.ndarray) -> GatePose:
    """A gate looks the same from both sides, so its way through is taken to lead away from the drone."""
    gate = state.relative(pose[:3], pose[3])
    azimuth = gate.spherical()[1]
    return gate._replace(yaw=azimuth + wrap_angle(2 * (gate.yaw - azimuth)) / 2)


def nearest_in_view(poses: np.ndarray, opening: float, state: DroneState, *lenses: Calibration) -> GatePose | None:
    visible = poses[share_in_view(poses, opening, state, *lenses) >= VISIBLE_SHARE]
    if not len(visible):
        return None
    return seen_from(state, visible[np.linalg.norm(visible[:, :3] - state.position, axis=1).argmin()])
