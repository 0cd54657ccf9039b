"""Solid things, as flat-coloured quadrilaterals."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gatepilot_core.geometry import yaw_matrix

# For each face of a box, which corners it joins: 0 takes the low end of an axis, and 1 the high end.
_AROUND = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
_FACES = np.array([np.insert(_AROUND, axis, end, axis=1) for axis in (2, 1, 0) for end in (0, 1)])
_NORMALS = np.array([np.eye(3)[axis] * sign for axis in (2, 1, 0) for sign in (-1, 1)])
SIDES, FRONTS = slice(0, 4), slice(4, 6)  # a box's fronts face along x


class Mesh(NamedTuple):
    """Faces are painted in order, so a later one covers an earlier one."""

    corners: np.ndarray  # (faces, 4, 3)
    normals: np.ndarray
    colours: np.ndarray

    @classmethod
    def boxes(cls, low: object, high: object, colours: object, faces: slice = slice(None)) -> "Mesh":
        """Boxes from their opposite corners, with one colour or a colour for each."""
        start, end = np.reshape(np.asarray(low), (-1, 1, 1, 3)), np.reshape(np.asarray(high), (-1, 1, 1, 3))
        corners = start + (end - start) * _FACES[faces]
        shape = (*corners.shape[:2], 3)
        normals = np.broadcast_to(_NORMALS[faces], shape)
        paint = np.broadcast_to(np.reshape(np.asarray(colours), (-1, 1, 3)), shape)
        return cls(corners.reshape(-1, 4, 3), normals.reshape(-1, 3), paint.reshape(-1, 3))

    @classmethod
    def join(cls, meshes: Iterable["Mesh"]) -> "Mesh":
        return cls(*map(np.concatenate, zip(*meshes, strict=True)))

    def placed(self, position: np.ndarray, yaw: float) -> "Mesh":
        turned = yaw_matrix(yaw).T
        return Mesh(self.corners @ turned + position, self.normals @ turned, self.colours)


NOTHING = Mesh(np.zeros((0, 4, 3)), np.zeros((0, 3)), np.zeros((0, 3)))
