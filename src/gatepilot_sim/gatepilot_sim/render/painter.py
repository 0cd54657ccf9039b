"""Projects meshes and paints them onto a picture."""

from typing import NamedTuple

import cv2
import numpy as np

from gatepilot_core.camera import Calibration
from gatepilot_core.geometry import BODY_TO_OPTICAL
from gatepilot_sim.render.mesh import Mesh

NEAR = 0.05
SHIFT = 4  # OpenCV takes corners in sixteenths of a pixel


class Face(NamedTuple):
    pixels: np.ndarray
    colour: list[float]
    number: int  # in its mesh


class Viewpoint:
    def __init__(self, lens: Calibration, position: np.ndarray, attitude: np.ndarray) -> None:
        """`attitude` takes vectors from the camera's forward, left and up axes to the world."""
        self.position = position
        self.size = np.array([lens.width, lens.height])
        self.projection = lens.matrix() @ BODY_TO_OPTICAL @ attitude.T  # of directions, to homogeneous pixels

    def faces(self, mesh: Mesh) -> list[Face]:
        """Those that are turned to the camera and reach into the picture."""
        facing = np.flatnonzero(np.einsum("ij,ij->i", mesh.corners[:, 0] - self.position, mesh.normals) < 0)
        points = ((mesh.corners[facing] - self.position).reshape(-1, 3) @ self.projection.T).reshape(-1, 4, 3)
        x, y, depth = np.ascontiguousarray(points.T)
        beyond = [x < -depth, y < -depth, x > self.size[0] * depth, y > self.size[1] * depth, depth <= NEAR]
        inside = ~np.all(beyond, axis=1).any(axis=0)
        shown, points = facing[inside], points[inside]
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


def fixed_point(pixels: np.ndarray) -> np.ndarray:
    return (pixels * (1 << SHIFT)).astype(np.int32)


def paint(image: np.ndarray, corners: np.ndarray, colour: list[float], line: int = cv2.LINE_8) -> None:
    cv2.fillConvexPoly(image, corners, colour, line, SHIFT)


def paint_finely(image: np.ndarray, faces: list[Face], smooth: bool) -> None:
    """OpenCV grows each polygon by up to a pixel, which would make a far gate's opening look too small."""
    corners = np.concatenate([face.pixels for face in faces])
    x, y = corners.T
    left, right = max(int(x.min()), 0), min(int(x.max()) + 2, image.shape[1])
    top, bottom = max(int(y.min()), 0), min(int(y.max()) + 2, image.shape[0])
    if right <= left or bottom <= top:
        return
    side = max(right - left, bottom - top)
    scale = 2 if side > 90 else 4 if side > 36 else 8
    patch = image[top:bottom, left:right]
    fine = cv2.resize(patch, None, fx=scale, fy=scale, interpolation=cv2.INTER_NEAREST)
    # Without smoothing, one fine pixel stands for each coarse one, so it must lie at that pixel's centre.
    shift = ((scale - 1) / 2 if smooth else scale // 2) - scale * np.array([left, top])
    corners, start = fixed_point(corners * scale + shift), 0
    for pixels, colour, _ in faces:
        paint(fine, corners[start : (start := start + len(pixels))], colour)
    if smooth:
        patch[:] = cv2.resize(fine, patch.shape[1::-1], interpolation=cv2.INTER_AREA)
    else:
        patch[:] = fine[scale // 2 :: scale, scale // 2 :: scale]
