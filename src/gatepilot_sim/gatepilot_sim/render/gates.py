"""What gates look like: from thin tubes on poles to wide printed banners."""

from typing import NamedTuple

import numpy as np

from gatepilot_sim.render.colours import colour, everyday_colour, varied
from gatepilot_sim.render.mesh import FRONTS, SIDES, Mesh


class GateStyle(NamedTuple):
    frame: Mesh  # centred on the origin, with the way through along x
    bar: float  # the frame's width
    outer: float  # half its outer side
    legs: tuple[float, ...]  # where across the gate they stand
    leg_radius: float
    leg_colour: np.ndarray

    def supports(self, height: float) -> Mesh:
        """The legs of a gate at this height."""
        radius, top = self.leg_radius, -min(self.outer, height)
        low = np.reshape([(-radius, y - radius, -height) for y in self.legs], (-1, 3))
        high = np.reshape([(radius, y + radius, top) for y in self.legs], (-1, 3))
        return Mesh.boxes(low, high, self.leg_colour)


def ring(inner: float, outer: float, depth: float) -> tuple[np.ndarray, np.ndarray]:
    """The opposite corners of a square frame's four bars: bottom, top, right and left."""
    low = [(-outer, -outer), (-outer, inner), (-outer, -inner), (inner, -inner)]
    high = [(outer, -inner), (outer, outer), (-inner, inner), (outer, inner)]
    return np.insert(low, 0, -depth / 2, axis=1), np.insert(high, 0, depth / 2, axis=1)


def _patches(rng: np.random.Generator, inner: float, outer: float) -> np.ndarray:
    """Rectangles printed on the frame, each as its lowest y and z and its highest."""
    bar, kind = outer - inner, rng.integers(4)
    if kind == 0:  # bands along each bar
        edges = np.linspace(-outer, outer, 2 * rng.integers(1, 6) + 2).tolist()
        side = [(start, inner, end, outer) for start, end in zip(edges[::2], edges[1::2], strict=True)]
    elif kind == 1:  # chequered corners
        cell = bar / 2
        cells = [(column, row) for column in range(rng.choice([2, 4])) for row in range(2) if (column + row) % 2]
        side = [(outer - cell * (c + 1), inner + cell * r, outer - cell * c, inner + cell * (r + 1)) for c, r in cells]
    elif kind == 2:  # plain corners
        side = [(inner - rng.uniform(0, 0.25) * inner, inner, outer, outer)]
    else:  # lettering and logos
        starts, sizes = rng.uniform(-inner, inner * 0.7, 4), rng.uniform(0.04, 0.4, 4) * inner
        side = [
            (y, inner + bar * rng.uniform(0.1, 0.4), y + size, outer - bar * 0.2)
            for y, size in zip(starts, sizes, strict=True)
        ]
    sides = [np.array(side)]
    for _ in range(3):
        sides.append(sides[-1][:, [3, 0, 1, 2]] * (-1, 1, -1, 1))  # a quarter turn
    return np.concatenate(sides)


def gate_style(rng: np.random.Generator, opening: float, paint: np.ndarray | None, bar: float | None) -> GateStyle:
    """A gate of any colour, width and trim; or, where the colour is given, a nearly plain one close to it."""
    trimmed = rng.random() < (0.55 if paint is None else 0.15)
    if paint is not None:
        paint = varied(rng, paint, 0.25) + np.array([0, 70, 0]) * rng.random() ** 2 * (paint[0] > 2 * paint[1:].max())
    elif rng.random() < 0.3:
        paint = colour(rng, (-0.03, 0.13), (0.55, 1), (0.55, 1))  # most race gates are red or orange
    else:
        paint = colour(rng, saturation=(0.4, 1), value=(0.3, 1)) if rng.random() < 0.7 else everyday_colour(rng)
    bar = bar or opening * (rng.uniform(0.025, 0.1) if rng.random() < 0.3 else rng.uniform(0.08, 0.33))
    depth = min(bar, 0.25) * (1 if bar < 0.07 else rng.uniform(0.1, 1.1))
    inner, outer = opening / 2, opening / 2 + bar
    bars = ring(inner, outer, depth)
    shades = np.array([paint if not trimmed or rng.random() < 0.85 else colour(rng) for _ in range(2)]).repeat(
        2, axis=0
    )
    shades = shades * (1 + rng.uniform(-0.25, 0.1, (4, 1)) * (rng.random() < 0.3))
    parts = [Mesh.boxes(*bars, shades, SIDES), Mesh.boxes(*bars, shades, FRONTS)]
    if trimmed:
        ink = colour(rng) if rng.random() < 0.4 else np.full(3, rng.choice([15.0, 240.0]))
        if rng.random() < 0.35:
            width = bar * rng.uniform(0.15, 0.4)
            start = inner + (bar - width) * rng.choice([0, 0.5, 1])
            parts.append(Mesh.boxes(*ring(start, start + width, depth), ink, FRONTS))
        else:
            patches = _patches(rng, inner, outer)
            low, high = (
                np.insert(patches[:, :2], 0, -depth / 2, axis=1),
                np.insert(patches[:, 2:], 0, depth / 2, axis=1),
            )
            parts.append(Mesh.boxes(low, high, ink, FRONTS))
    legs = ((), (0.0,), (-inner - bar / 2, inner + bar / 2))[rng.integers(3)]
    leg_radius = min(bar / 2, rng.uniform(0.015, 0.06))
    return GateStyle(
        Mesh.join(parts), bar, outer, legs, leg_radius, paint if rng.random() < 0.3 else everyday_colour(rng)
    )
