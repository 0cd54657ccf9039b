"""The one way from a camera frame to what a network sees, in training and in flight alike."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from gatepilot_core.camera import Calibration, CameraSettings
from gatepilot_core.images import Halvings, Picture

FORWARD_CAMERA = CameraSettings()


class _Plan(NamedTuple):
    halvings: int
    maps: tuple[np.ndarray, np.ndarray] | None  # None where the halved frame is the view already


def network_view(
    picture: Picture, view: Calibration, lens: Calibration | None, camera: CameraSettings = FORWARD_CAMERA
) -> np.ndarray:
    """The RGB picture that `view`, an ideal camera looking along the body's x axis, would have taken.

    Any lens, resolution and mounting angle gives the same view, black wherever the real camera did not see.
    """
    pixels = picture.pixels
    plan = _plan(pixels.shape[1], pixels.shape[0], view, lens, camera)
    for _ in range(plan.halvings):  # sampling a much larger frame directly would alias thin gates away
        height, width = pixels.shape[0] // 2, pixels.shape[1] // 2
        pixels = cv2.resize(pixels[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
    if plan.maps is not None:
        pixels = cv2.remap(pixels, *plan.maps, cv2.INTER_LINEAR)
    return Picture(pixels, picture.to_rgb).rgb()


def halvings_for(view: Calibration, lens: Calibration | None, camera: CameraSettings) -> Halvings:
    """Lets a decoder do the first step of `network_view`."""
    return lambda width, height: _plan(width, height, view, lens, camera).halvings


@lru_cache(maxsize=64)
def _plan(width: int, height: int, view: Calibration, lens: Calibration | None, camera: CameraSettings) -> _Plan:
    lens = camera.calibration(width, height, lens)
    x, y = lens.sample_maps(view, camera.to_forward_camera())
    halvings, excess = 0, min(lens.fx / view.fx, lens.fy / view.fy)
    while excess > 1.6 and min(width, height) > 1:
        halvings, excess, width, height = halvings + 1, excess / 2, width // 2, height // 2
        x, y = (x - 0.5) / 2, (y - 0.5) / 2
    same_size = (width, height) == (view.width, view.height)
    if same_size and np.allclose((y, x), np.indices(x.shape), rtol=0, atol=0.02):
        return _Plan(halvings, None)
    # Within half a pixel of the frame's edge the edge's own colour holds, so that no dark rim is blended in.
    seen = (np.abs(x - (width - 1) / 2) <= width / 2) & (np.abs(y - (height - 1) / 2) <= height / 2)
    x = np.where(seen, x.clip(0, width - 1), -2).astype(np.float32)
    y = np.where(seen, y.clip(0, height - 1), -2).astype(np.float32)
    # Fixed-point maps give the same pixels in every OpenCV, so one machine's replay can check another's.
    return _Plan(halvings, cv2.convertMaps(x, y, cv2.CV_16SC2))
