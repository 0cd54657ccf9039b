"""Whether the network's view still shows the world. The inference node sends the word on `camera/health`."""

from enum import StrEnum

import cv2
import numpy as np

from gatepilot_core.clock import nanoseconds

PERSIST_NS = nanoseconds(0.11)  # a repeated frame or a passing shadow is shorter
UNSTAMPED_FRAME_NS = nanoseconds(1 / 15)  # the slowest camera that is of use
WIDTH = 32  # averaging down to this removes the sensor's noise, and leaves a distant gate
DARK, GLARE, FAINT_EDGE, CONTRAST = 28, 235, 14, 50  # levels out of 255
GLARE_SHARE = 0.95
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class PictureHealth(StrEnum):
    OK = "ok"
    FROZEN = "frozen"  # a fault only if the drone moves, which the safety filter knows
    COVERED = "covered"  # dark or featureless
    BLINDED = "blinded"


class PictureCheck:
    def __init__(self) -> None:
        self._previous = b""
        self._stamp_ns = self._bad_for_ns = 0
        self._look = PictureHealth.OK

    def update(self, stamp_ns: int, view: np.ndarray) -> PictureHealth:
        """`view` is RGB of 8 bits, and pure black wherever the lens did not see."""
        pixels = view[:: len(view) // WIDTH or 1].tobytes()
        repeated, self._previous = pixels == self._previous, pixels
        step_ns = stamp_ns - self._stamp_ns if stamp_ns > self._stamp_ns > 0 else UNSTAMPED_FRAME_NS
        self._stamp_ns = stamp_ns
        if not repeated:
            self._look = PictureHealth.OK if _has_contrast(view) else _look(view)
        health = PictureHealth.FROZEN if repeated and self._look is PictureHealth.OK else self._look
        self._bad_for_ns = 0 if health is PictureHealth.OK else self._bad_for_ns + step_ns
        return health if self._bad_for_ns >= PERSIST_NS else PictureHealth.OK


def _has_contrast(view: np.ndarray) -> bool:
    """Settles most frames from about a hundred pixels."""
    height, width, _ = view.shape
    greens = sorted(view[:: height // 10 or 1, :: width // 10 or 1, 1].tobytes().replace(b"\0", b""))
    tenth = len(greens) // 10
    return tenth > 0 and greens[-tenth] - greens[tenth] > CONTRAST


def _look(view: np.ndarray) -> PictureHealth:
    height, width, _ = view.shape
    size = WIDTH, max(WIDTH * height // width, 1)
    small = cv2.resize(view, size, interpolation=cv2.INTER_AREA)
    if small.max() < DARK:
        return PictureHealth.COVERED
    grey = cv2.cvtColor(view, cv2.COLOR_RGB2GRAY)
    seen = cv2.countNonZero(grey)
    if 4 * seen < grey.size:  # too little to be all that the lens sees: these are lights in the dark
        return PictureHealth.OK
    if np.count_nonzero(grey > GLARE) >= GLARE_SHARE * seen:
        return PictureHealth.BLINDED
    inside = None
    if seen < grey.size:  # the rim of the black border is no detail
        unseen = cv2.resize((grey == 0).view(np.uint8) * 255, size, interpolation=cv2.INTER_AREA)
        inside = (cv2.dilate(unseen, _NEIGHBOURS) == 0).view(np.uint8)
    edges = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, _NEIGHBOURS)
    return PictureHealth.COVERED if cv2.norm(edges, cv2.NORM_INF, inside) < FAINT_EDGE else PictureHealth.OK
