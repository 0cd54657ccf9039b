"""One place, with its gates, that can be photographed from anywhere."""

import math
from pathlib import Path
from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import Field

from gatepilot_core.camera import Calibration
from gatepilot_core.parameters import Parameters
from gatepilot_sim.render import textures
from gatepilot_sim.render.clutter import scatter_clutter
from gatepilot_sim.render.colours import colour, everyday_colour
from gatepilot_sim.render.gates import gate_style
from gatepilot_sim.render.mesh import NOTHING, Mesh
from gatepilot_sim.render.optics import Optics
from gatepilot_sim.render.painter import Face, Viewpoint, clip_and_project, fixed_point, paint, paint_finely

Channel = Annotated[int, Field(ge=0, le=255)]
Colour = tuple[Channel, Channel, Channel]
COARSE = 8  # the panorama's lookup is computed at every eighth pixel


class Look(Parameters):
    """Whatever is left open is drawn at random."""

    scenery: Literal["outdoors", "indoors", "abstract", "racks"] | None = Field(
        None, description="What lies around the course. Racks are never drawn at random."
    )
    photos: Path | None = Field(None, description="A folder of JPEG pictures with no gate in them, to be the scenery.")
    gate_colour: Colour | None = Field(None, description="Red, green and blue.")
    gate_bar: float | None = Field(None, gt=0, le=2, description="The width of a gate's frame, in metres.")
    harshness: float = Field(1.0, ge=0, le=1, description="How bad the light and the camera may be.")


RED = (215, 35, 30)
LOOKS = {
    "field": Look(scenery="outdoors", gate_colour=RED, gate_bar=0.2, harshness=0.4),  # the CM-VAE paper's
    "hall": Look(scenery="indoors"),
    "any": Look(),
    "depot": Look(scenery="racks", gate_colour=(30, 110, 200), gate_bar=0.2, harshness=0.6),  # kept out of training
}


class Scene:
    def __init__(self, rng: np.random.Generator, look: Look, poses: np.ndarray, opening: float) -> None:
        """`poses` has x, y, z and heading for each gate, in the order that they are flown from the origin."""
        self._look, self._poses, self._opening = look, poses, opening
        scenery = look.scenery or rng.choice(["outdoors", "indoors", "abstract"], p=(0.35, 0.45, 0.2))
        grassy = scenery == "outdoors" and rng.random() < 0.7
        ground = colour(rng, (0.13, 0.38), (0.3, 0.9), (0.25, 0.7)) if grassy else everyday_colour(rng)
        if look.photos:
            panorama, self._tile = textures.from_photos(rng, look.photos)
        else:
            panorama, self._tile = textures.SCENERY[scenery](rng, ground), textures.ground_tile(rng, ground)
        self._panorama = np.tile(panorama, (1, 2, 1))  # OpenCV wraps round slowly
        self._texels_a_metre = textures.TILE / rng.uniform(3, 14)
        self._tile_corner = rng.uniform(0, 20, 2)
        self._ground_reach = rng.uniform(15, 50) / (4 if look.photos else 1)
        self.restyle(rng)
        stops = np.vstack([(0, 0), poses[:, :2], poses[:1, :2], (0, 0)])
        path = np.linspace(stops[:-1], stops[1:], 6).reshape(-1, 2)
        things = scatter_clutter(rng, path, self.style.frame.colours[0])
        self._clutter = self._lit(Mesh.join([NOTHING, *things]))
        self._clutter_places = np.repeat(
            np.reshape([thing.corners.mean(axis=(0, 1)) for thing in things], (-1, 3)),
            [len(thing.corners) for thing in things],
            axis=0,
        )

    def restyle(self, rng: np.random.Generator) -> None:
        """New gates, light and camera in the same place, for much less than a new scene costs."""
        look = self._look
        paint_colour = None if look.gate_colour is None else np.array(look.gate_colour, float)
        self.style = gate_style(rng, self._opening, paint_colour, look.gate_bar)
        sun = rng.normal(size=3) + np.array([0, 0, 1])
        self._sun, self._ambient = sun / np.linalg.norm(sun), rng.uniform(0.4, 0.95)
        self._smooth = rng.random() < 0.85
        self._optics = Optics(rng, look.harshness)
        gates = [
            Mesh.join([self.style.supports(pose[2]), self.style.frame]).placed(pose[:3], pose[3])
            for pose in self._poses
        ]
        self._gates = self._lit(Mesh.join([NOTHING, *gates]))

    def photograph(self, lens: Calibration, position: np.ndarray, attitude: np.ndarray) -> np.ndarray:
        """An RGB picture. `attitude` takes vectors from the camera's forward, left and up axes to the world."""
        eye = Viewpoint(lens, position, attitude)
        image = self._far_scenery(eye, math.atan2(attitude[1, 0], attitude[0, 0]))
        self._paint_ground(image, eye)
        by_gate: dict[int, list[Face]] = {}
        for face in eye.faces(self._gates):
            by_gate.setdefault(face.number * len(self._poses) // len(self._gates.corners), []).append(face)
        to_gates = np.linalg.norm(self._poses[:, :3] - position, axis=1).tolist()
        to_clutter = np.linalg.norm(self._clutter_places - position, axis=1).tolist()
        # Gates go on last, so that clutter never hides one that a label says is in view.
        for face in sorted(eye.faces(self._clutter), key=lambda face: -to_clutter[face.number]):
            paint(image, fixed_point(face.pixels), face.colour, cv2.LINE_AA if self._smooth else cv2.LINE_8)
        for gate in sorted(by_gate, key=lambda gate: -to_gates[gate]):
            paint_finely(image, by_gate[gate], self._smooth)
        return self._optics(image)

    def _lit(self, mesh: Mesh) -> Mesh:
        light = self._ambient + (1.15 - self._ambient) * np.maximum(mesh.normals @ self._sun, 0)
        return mesh._replace(colours=mesh.colours * light[:, None])

    def _far_scenery(self, eye: Viewpoint, heading: float) -> np.ndarray:
        width, height = eye.size.tolist()
        columns, rows = -(-width // COARSE) + 2, -(-height // COARSE) + 2
        v, u = (np.indices((rows, columns)) - 0.5) * COARSE - 0.5
        x, y, z = np.tensordot(np.linalg.inv(eye.projection), [u, v, np.ones_like(u)], 1)
        # Bearings are taken from the heading, so that none wraps round inside the picture.
        bearing = np.angle((x + 1j * y) * np.exp(-1j * heading)) - (math.pi + (math.pi - heading) % math.tau)
        lookup = np.dstack([-bearing, math.pi / 2 - np.arctan2(z, np.hypot(x, y))]) * textures.PANORAMA_WIDTH / math.tau
        fine = cv2.resize(lookup.astype(np.float32), None, fx=COARSE, fy=COARSE)
        fine = fine[COARSE : COARSE + height, COARSE : COARSE + width]
        whole, fraction = cv2.convertMaps(fine, np.empty(0), cv2.CV_16SC2)
        return cv2.remap(self._panorama, whole, fraction, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def _paint_ground(self, image: np.ndarray, eye: Viewpoint) -> None:
        drop = max(eye.position[2], 0.1)  # the camera of a landed drone is still above the ground
        around = np.exp(1j * np.linspace(0, math.tau, 12, endpoint=False)) * self._ground_reach
        outline = clip_and_project(np.column_stack([around.real, around.imag, np.full(12, -drop)]) @ eye.projection.T)
        picture = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32) * eye.size.astype(np.float32)
        area, outline = cv2.intersectConvexConvex(outline.astype(np.float32), picture) if len(outline) else (0, outline)
        if area < 1:
            return
        top = min(max(int(outline[:, 0, 1].min()), 0), image.shape[0] - 1)
        mask = np.zeros((image.shape[0] - top, image.shape[1]), np.uint8)
        paint(mask, fixed_point(outline[:, 0] - (0, top)), [1])
        metres = 1 / self._texels_a_metre
        x, y = self._tile_corner - eye.position[:2]
        to_ray = np.array([[metres, 0, x], [0, metres, y], [0, 0, -drop]])
        to_pixel = np.array([[1, 0, 0], [0, 1, -top], [0, 0, 1]]) @ eye.projection @ to_ray
        ground = cv2.warpPerspective(
            self._tile, to_pixel, mask.shape[::-1], flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_WRAP
        )
        cv2.copyTo(ground, mask, image[top:])
