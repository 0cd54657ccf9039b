"""Things that stand about a course. Some share the gates' colour or half their shape, and none is a gate."""

import numpy as np

from gatepilot_sim.render.colours import everyday_colour, varied
from gatepilot_sim.render.gates import ring
from gatepilot_sim.render.mesh import Mesh

CLEARANCE = 3.5  # from the flight path, since nothing collides with clutter


def _thing(rng: np.random.Generator, paint: np.ndarray) -> Mesh:
    kind = rng.choice(5, p=(0.35, 0.25, 0.15, 0.15, 0.1))
    if kind < 3:  # a crate or a building, a pole, or a board in the air
        size = (
            rng.uniform(0.2, 1.6, 3) * (1, 1, 2),
            (*[rng.uniform(0.03, 0.2)] * 2, rng.uniform(1.5, 7)),
            (0.03, *rng.uniform(0.3, 1.6, 2)),
        )[kind]
        lift = rng.uniform(0, 3) if kind == 2 else 0.0
        return Mesh.boxes((-size[0], -size[1], lift), (size[0], size[1], lift + size[2]), paint)
    inner, bar = rng.uniform(0.4, 1.2), rng.uniform(0.04, 0.3)
    low, high = ring(inner, inner + bar, bar)
    bars = ([1, 2], [2, 3], [0, 1], [0, 3], [1, 2, 3])[rng.integers(5)] if kind == 3 else [0, 1, 2, 3]
    centre = np.array([0, 0, inner + (0 if kind == 3 else rng.uniform(0, 2))])
    frame = Mesh.boxes(low[bars] + centre, high[bars] + centre, paint)
    if kind == 3:
        return frame
    sign = Mesh.boxes(
        centre - (bar / 2, inner, inner), centre + np.array([bar / 2, inner, inner]), everyday_colour(rng)
    )
    return Mesh.join([frame, sign])


def scatter_clutter(rng: np.random.Generator, path: np.ndarray, gate_colour: np.ndarray) -> list[Mesh]:
    """`path` holds points, x and y, close together along the way that will be flown."""
    count = int(rng.choice([0, 12, 30, 50]) * (1 + len(path) / 150))
    places = path[rng.integers(len(path), size=count)] + rng.normal(0, 11, (count, 2))
    places = places[np.linalg.norm(places[:, None] - path, axis=2).min(axis=1, initial=np.inf) > CLEARANCE]
    paints = [varied(rng, gate_colour) if rng.random() < 0.15 else everyday_colour(rng) for _ in places]
    return [
        _thing(rng, paint).placed(np.append(place, 0), rng.uniform(0, np.pi))
        for place, paint in zip(places, paints, strict=True)
    ]
