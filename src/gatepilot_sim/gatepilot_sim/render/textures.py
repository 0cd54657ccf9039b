"""The far scenery, as a panorama, and the ground, as a tile."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from gatepilot_core.errors import GatepilotError
from gatepilot_core.images import decode_compressed
from gatepilot_sim.render.colours import colour, everyday_colour, varied

PANORAMA_WIDTH, PANORAMA_HEIGHT = 1024, 512
HORIZON = PANORAMA_HEIGHT // 2
TILE = 256


def _mottle(rng: np.random.Generator, image: np.ndarray, strength: float) -> np.ndarray:
    """Multiplies by noise at every scale, as natural surfaces and uneven light have it."""
    height, width = image.shape[:2]
    noise: np.ndarray = np.zeros((2, 4), np.float32)
    weight, roughness = 1.0, rng.uniform(0.55, 1.0)
    while noise.shape[1] < width // 2:
        noise = cv2.resize(noise + weight * rng.standard_normal(noise.shape, np.float32), None, fx=2, fy=2)
        weight *= roughness
    gain = cv2.resize(np.clip(128 + 128 * strength * noise, 0, 255).astype(np.uint8), (width, height))
    return cv2.multiply(image, cv2.cvtColor(gain, cv2.COLOR_GRAY2RGB), scale=1 / 128)


def _scatter(rng: np.random.Generator, image: np.ndarray, count: int, rows: tuple[int, int], largest: float) -> None:
    """Overlapping shapes with many small and few large, which share the statistics of cluttered photographs."""
    palette = [everyday_colour(rng) for _ in range(rng.integers(2, 9))]
    shades = np.array(palette)[rng.integers(len(palette), size=count)] * rng.uniform(0.5, 1.3, (count, 1))
    sizes = np.sort(largest * rng.random(count) ** 3 + 2)[::-1, None] * rng.uniform(0.2, 1, (count, 2))
    places = rng.uniform((0, rows[0]), (image.shape[1], rows[1]), (count, 2))
    kinds = rng.choice(4, count, p=rng.dirichlet((3, 1, 1, 1)))
    for (x, y), (w, h), shade, kind in zip(
        places.astype(int).tolist(), sizes.astype(int).tolist(), shades.tolist(), kinds, strict=True
    ):
        if kind == 0:
            cv2.rectangle(image, (x - w, y - h), (x + w, y + h), shade, -1)
        elif kind == 1:
            cv2.ellipse(image, (x, y), (w, h), x, 0, 360, shade, -1)
        elif kind == 2:
            cv2.line(image, (x, y), (x + 3 * (w - h), y + 3 * h), shade, 1 + w % 3)
        else:
            cv2.rectangle(image, (x, y - 3 * h), (x + w // 8, y + 3 * h), shade, -1)


def _windows(rng: np.random.Generator, image: np.ndarray, left: int, top: int, right: int, bottom: int) -> None:
    """Framed panes and posters. Unlike a gate, they hide what is behind them."""
    width, height = rng.integers(4, 34, 2).tolist()
    pane, frame, rim = everyday_colour(rng), everyday_colour(rng).tolist(), int(rng.integers(0, 3))
    for y in range(top + 3, bottom - height, height + int(rng.integers(4, 30)))[:4]:
        for x in range(left + 3, right - width, width + int(rng.integers(4, 30)))[:8]:
            cv2.rectangle(image, (x - rim, y - rim), (x + width + rim, y + height + rim), frame, -1)
            cv2.rectangle(image, (x, y), (x + width, y + height), varied(rng, pane).tolist(), -1)


def _gradient(top: np.ndarray, middle: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    column = cv2.resize(np.array([top, middle], np.uint8)[:, None], (1, HORIZON))
    column = np.concatenate([column, np.broadcast_to(bottom.astype(np.uint8), column.shape)])
    return cv2.resize(column, (PANORAMA_WIDTH, PANORAMA_HEIGHT), interpolation=cv2.INTER_NEAREST)


def outdoors(rng: np.random.Generator, ground: np.ndarray) -> np.ndarray:
    sky = colour(rng, (0.52, 0.68), (0, 0.7), (0.5, 1)) if rng.random() < 0.8 else everyday_colour(rng)
    image = _gradient(sky, sky + (255 - sky) * rng.uniform(0, 0.8), ground)
    if rng.random() < 0.6:
        image = _mottle(rng, image, rng.uniform(0, 0.12))
    tallest, leaves = rng.uniform(8, 90), colour(rng, (0.1, 0.42), (0.2, 0.9), (0.15, 0.6))
    for x in rng.integers(0, PANORAMA_WIDTH, rng.choice([0, 5, 20])).tolist():
        box = x, HORIZON - int(rng.uniform(0.2, 1) * tallest), x + int(rng.integers(15, 120)), HORIZON + 6
        cv2.rectangle(image, box[:2], box[2:], everyday_colour(rng).tolist(), -1)
        _windows(rng, image, *box)
    for x in rng.integers(0, PANORAMA_WIDTH, rng.choice([0, 10, 50])).tolist():
        height = rng.uniform(0.2, 1) * tallest
        cv2.line(image, (x, HORIZON + 4), (x, HORIZON - int(height / 2)), (60, 45, 35), 2)
        for dx, dy, shade in rng.normal((0, -0.6, 1), (0.2, 0.2, 0.25), (8, 3)).tolist():
            centre = int(x + dx * height), int(HORIZON + dy * height)
            cv2.circle(image, centre, int(height / 6) + 1, (leaves * shade).tolist(), -1)
    _scatter(rng, image, int(rng.choice([0, 30, 150])), (HORIZON - 8, HORIZON + 8), 10)
    return image


def indoors(rng: np.random.Generator, ground: np.ndarray) -> np.ndarray:
    wall, eaves = everyday_colour(rng), HORIZON - int(rng.integers(25, 130))
    image = _gradient(everyday_colour(rng), wall, ground)
    edges = np.sort(rng.integers(0, PANORAMA_WIDTH, rng.integers(3, 20))).tolist()
    for left, right in zip([0, *edges], [*edges, PANORAMA_WIDTH], strict=True):
        panel = varied(rng, wall) if rng.random() < 0.6 else everyday_colour(rng)
        cv2.rectangle(image, (left, eaves), (right, HORIZON + 20), panel.tolist(), -1)
        if rng.random() < 0.35:
            _windows(rng, image, left, eaves, right, HORIZON)
    beam, lean = everyday_colour(rng).tolist(), int(rng.integers(-60, 60))
    for x in range(0, PANORAMA_WIDTH, int(rng.integers(12, 200))):
        cv2.line(image, (x, eaves), (x + lean, 0), beam, 2)
    for y in rng.integers(60, HORIZON, rng.integers(0, 6)).tolist():
        cv2.line(image, (0, y), (PANORAMA_WIDTH, y), beam, int(rng.integers(1, 5)))
    for x, y in rng.integers((0, 60), (PANORAMA_WIDTH, eaves), (rng.integers(0, 25), 2)).tolist():
        cv2.rectangle(image, (x, y), (x + 4 + x % 25, y + 4), (255, 255, 245), -1)
    _scatter(rng, image, int(rng.choice([0, 60, 400])), (eaves, HORIZON + 25), rng.uniform(8, 35))
    return _mottle(rng, image, rng.uniform(0, 0.3))


def abstract(rng: np.random.Generator, ground: np.ndarray) -> np.ndarray:
    image = _gradient(everyday_colour(rng), everyday_colour(rng), ground)
    _scatter(rng, image, int(rng.integers(100, 900)), (80, HORIZON + 60), rng.uniform(20, 90))
    return _mottle(rng, image, rng.uniform(0, 0.35))


def racks(rng: np.random.Generator, ground: np.ndarray) -> np.ndarray:
    """A warehouse, whose red and orange shelving makes rows of open squares."""
    image, left = _gradient(everyday_colour(rng), everyday_colour(rng), ground), 0
    _scatter(rng, image, 500, (HORIZON - 120, HORIZON + 25), 14)
    while left < PANORAMA_WIDTH:
        side, bays, shelves = rng.integers((14, 2, 2), (50, 6, 5)).tolist()
        paint, foot = colour(rng, (0, 0.08), (0.7, 1), (0.6, 1)).tolist(), HORIZON + side // 2
        for x in range(left, left + bays * side, side):
            for y in range(foot, foot - shelves * side, -side):
                cv2.rectangle(image, (x, y - side), (x + side, y), paint, 1 + side // 14)
        left += bays * side + int(rng.integers(10, 70))
    return _mottle(rng, image, rng.uniform(0, 0.2))


def from_photos(rng: np.random.Generator, folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """A panorama of pictures side by side, and a ground tile from the bottom of one."""
    if not (paths := sorted(folder.glob("*.[jJ][pP]*[gG]"))):
        raise GatepilotError(f"{folder} holds no JPEG picture to make scenery from")
    panels = []
    for index in rng.integers(len(paths), size=rng.integers(3, 6)):
        photo = decode_compressed(paths[index].read_bytes()).rgb()[:, :: rng.choice([1, -1])]
        height = min(PANORAMA_HEIGHT, max(2, TILE * photo.shape[0] // photo.shape[1]))
        panel, spare = cv2.resize(photo, (TILE, height), interpolation=cv2.INTER_AREA), PANORAMA_HEIGHT - height
        above = round(spare * rng.uniform(0.4, 0.6))
        panels.append(cv2.copyMakeBorder(panel, above, spare - above, 0, 0, cv2.BORDER_REFLECT))
    floor = panel[-(height // 4 + 1) :]
    return cv2.resize(np.hstack(panels), (PANORAMA_WIDTH, PANORAMA_HEIGHT)), cv2.resize(floor, (TILE, TILE))


SCENERY: dict[str, Callable[[np.random.Generator, np.ndarray], np.ndarray]] = {
    "outdoors": outdoors,
    "indoors": indoors,
    "abstract": abstract,
    "racks": racks,
}


def ground_tile(rng: np.random.Generator, base: np.ndarray) -> np.ndarray:
    tile = np.full((TILE, TILE, 3), base, np.uint8)
    if rng.random() < 0.25:
        side = TILE // int(rng.choice([2, 4, 8]))
        tile[(np.indices((TILE, TILE)) // side).sum(axis=0) % 2 == 0] = varied(rng, base, 0.6)
    if rng.random() < 0.35:
        paint = (everyday_colour(rng) if rng.random() < 0.5 else np.full(3, 230.0)).tolist()
        for at in range(0, TILE, TILE // int(rng.choice([1, 2, 4]))):
            cv2.line(tile, (at, 0), (at, TILE), paint, 2)
            cv2.line(tile, (0, at), (TILE, at), paint, 2)
    if rng.random() < 0.25:
        _scatter(rng, tile, int(rng.integers(3, 80)), (0, TILE), 30)
    return _mottle(rng, tile, rng.uniform(0, 0.25))
