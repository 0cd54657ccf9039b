"""A camera frame with the believed gate and the command drawn on it, for the live view and for reports."""

import math
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from gatepilot_core.camera import Calibration, CameraSettings
from gatepilot_core.geometry import Attitude
from gatepilot_core.images import Picture
from gatepilot_core.state import Command, GatePose
from gatepilot_core.view import network_view

WIDTH = 480
GATE, COMMAND, TEXT = (60, 255, 120), (255, 215, 0), (255, 255, 255)
PIXELS_PER_M_S, PIXELS_PER_RAD_S = 25, 60
LONGEST = 20.0  # a hostile command is drawn as this


class Annotation(NamedTuple):
    gate: GatePose | None = None
    opening: float = 1.2
    attitude: Attitude = Attitude()
    command: Command | None = None
    caption: str = ""


@lru_cache(maxsize=8)
def _display(width: int, height: int, lens: Calibration | None, camera: CameraSettings) -> Calibration:
    """Undistorted and looking ahead, so that a gate's pose projects exactly."""
    real = camera.calibration(width, height, lens)
    rows = 2 * round(WIDTH * min(max(height / width, 0.25), 1) / 2)
    return Calibration.from_fov(WIDTH, rows, math.degrees(2 * math.atan(width / 2 / real.fx)))


def annotated(picture: Picture, lens: Calibration | None, camera: CameraSettings, notes: Annotation) -> np.ndarray:
    """RGB. The arrow from the centre is the sideways and upward command, and the one at the foot is the turn."""
    display = _display(picture.pixels.shape[1], picture.pixels.shape[0], lens, camera)
    image, figures = network_view(picture, display, lens, camera).copy(), []
    if notes.gate and math.isfinite(sum(notes.gate) + sum(notes.attitude)) and notes.gate.x > 0:
        corners = display.pixels(notes.gate.outline(notes.opening, notes.attitude)).clip(-1e4, 1e4)
        cv2.polylines(image, [(16 * corners).astype(np.int32)], True, GATE, 2, cv2.LINE_AA, 4)
        figures.append(f"gate {notes.gate.spherical()[0]:.1f} m")
    if notes.command and notes.command.is_finite():
        _, left, up, turn = np.clip(notes.command, -LONGEST, LONGEST).tolist()
        _arrow(image, (WIDTH // 2, display.height // 2), -PIXELS_PER_M_S * left, -PIXELS_PER_M_S * up)
        _arrow(image, (WIDTH // 2, display.height - 34), -PIXELS_PER_RAD_S * turn, 0)
        figures.append("vx {:+.1f}  vy {:+.1f}  vz {:+.1f}  yaw {:+.1f}".format(*notes.command))
    _caption(image[:22], notes.caption)
    _caption(image[-22:], "   ".join(reversed(figures)))
    return image


def _arrow(image: np.ndarray, start: tuple[int, int], right: float, down: float) -> None:
    end, length = (start[0] + round(right), start[1] + round(down)), math.hypot(right, down)
    cv2.circle(image, start, 3, COMMAND, -1, cv2.LINE_AA)
    cv2.arrowedLine(image, start, end, COMMAND, 2, cv2.LINE_AA, tipLength=8 / max(length, 16))


def _caption(band: np.ndarray, text: str) -> None:
    if text:
        band //= 3
        shown = "".join(letter if " " <= letter <= "~" else "?" for letter in text[:80])  # all that the font has
        cv2.putText(band, shown, (6, 15), cv2.FONT_HERSHEY_SIMPLEX, 0.45, TEXT, 1, cv2.LINE_AA)
