"""Projects meshes and paints them onto a picture."""

from typing import NamedTuple

import cv2
import numpy as np

from gatepilot_core.camera import Calibration
from gatepilot_core.geometry import BODY_TO_OPTICAL
from gatepilot_sim.render.mesh import Mesh

NEAR = 0.05
SHIFT = 4  # OpenCV takes corners in sixteenths of a pixel
FINE_SIDE = 260  # a gate is painted at about this many pixels across, then averaged down


class Face(NamedTuple):
    pixels: np.ndarray
    colour: list[float]
    index: int


class Viewpoint:
    def __init__(self, lens: Calibration, position: np.ndarray, attitude: np.ndarray) -> None:
        """`attitude` takes vectors from the camera's forward, left and up axes to the world."""
        self.position = position
        self.size = np.array([lens.width, lens.height])
        self.projection = lens.matrix() @ BODY_TO_OPTICAL @ attitude.T  # of directions, to homogeneous pixels

    def faces(self, mesh: Mesh) -> list[Face]:
        """Those that are turned to the camera and reach into the picture."""
        rays = mesh.corners - self.position
        points = rays @ self.projection.T
        depth, flat = points[..., 2:], points[..., :2]
        outside = ((flat < -depth).all(axis=1) | (flat > self.size * depth).all(axis=1)).any(axis=1)
        facing = (rays[:, 0] * mesh.normals).sum(axis=1) < 0
        shown = np.flatnonzero(facing & ~outside & (depth.max(axis=(1, 2)) > NEAR))
        points = points[shown]
        pixels = points[..., :2] / np.maximum(points[..., 2:], NEAR)
        faces = list(map(Face, pixels, mesh.colours[shown].tolist(), shown.tolist()))
        for at in np.flatnonzero(points[..., 2].min(axis=1) < NEAR):
            faces[at] = faces[at]._replace(pixels=clip_and_project(points[at]))
        return faces


def clip_and_project(points: np.ndarray) -> np.ndarray:
    """The pixels of the part of a convex polygon that is in front of the camera."""
    kept, corners = [], points.tolist()
    for a, b in zip(corners, corners[1:] + corners[:1], strict=True):
        if a[2] >= NEAR:
            kept.append((a[0] / a[2], a[1] / a[2]))
        if (a[2] >= NEAR) != (b[2] >= NEAR):
            share = (NEAR - a[2]) / (b[2] - a[2])
            kept.append(((a[0] + share * (b[0] - a[0])) / NEAR, (a[1] + share * (b[1] - a[1])) / NEAR))
    return np.array(kept)


def paint(image: np.ndarray, pixels: np.ndarray, colour: list[float], line: int = cv2.LINE_8) -> None:
    cv2.fillConvexPoly(image, (pixels * (1 << SHIFT)).astype(np.int32), colour, line, SHIFT)


def paint_finely(image: np.ndarray, faces: list[Face], smooth: bool) -> None:
    """OpenCV grows each polygon by up to a pixel, which would make a far gate's opening look too small."""
    corners = np.concatenate([face.pixels for face in faces])
    left, top = np.maximum(np.floor(corners.min(axis=0)), 0).astype(int).tolist()
    right, bottom = np.minimum(np.ceil(corners.max(axis=0)) + 1, image.shape[1::-1]).astype(int).tolist()
    if right <= left or bottom <= top:
        return
    scale = min(8, max(2, FINE_SIDE // max(right - left, bottom - top)))
    patch = image[top:bottom, left:right]
    fine = cv2.resize(patch, None, fx=scale, fy=scale, interpolation=cv2.INTER_NEAREST)
    # Without smoothing, one fine pixel stands for each coarse one, so it must lie at that pixel's centre.
    shift = ((scale - 1) / 2 if smooth else scale // 2) - scale * np.array([left, top])
    for face in faces:
        paint(fine, face.pixels * scale + shift, face.colour)
    if smooth:
        patch[:] = cv2.resize(fine, patch.shape[1::-1], interpolation=cv2.INTER_AREA)
    else:
        patch[:] = fine[scale // 2 :: scale, scale // 2 :: scale]
