"""What unlabelled footage can tell: where its gates are, their colour, and how the site looks without them.

The gates are found by `racer`, which knows gates of any colour. Every label here is therefore a model's.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from tqdm import tqdm

from gatepilot_core.camera import Calibration
from gatepilot_core.dataset import Flight, FlightInfo, open_dataset
from gatepilot_core.errors import GatepilotError
from gatepilot_core.geometry import Attitude
from gatepilot_core.images import decode_compressed, encode_jpeg
from gatepilot_core.view import network_view
from gatepilot_inference.model import Model
from gatepilot_inference.tracking.gate_map import Sighting
from gatepilot_inference.tracking.policy import look
from gatepilot_sim.render.scene import Colour
from gatepilot_sim.stills import OPENING

FEWEST_FRAMES, FEWEST_GATES = 20, 10
SURE, POSSIBLE = 0.85, 0.15  # confidences
MOST_BACKDROPS = 400
COLOURFUL = 0.15  # the least chroma that has a hue


class Seen(NamedTuple):
    sighting: Sighting
    colour: np.ndarray  # of its frame


class Frame(NamedTuple):
    flight: Flight
    row: int
    attitude: Attitude  # level, where the footage has none


class Survey(NamedTuple):
    frames: list[Frame]
    gates: list[list[Sighting]]  # for each frame, those that may be the site's gates, likeliest first
    colour: Colour | None  # None if the gates have no one colour


def choose_frames(folders: Sequence[str], most: int) -> list[Frame]:
    """Spread evenly over the footage."""
    flights = [flight for folder in folders for flight in open_dataset(Path(folder))]
    if (total := sum(flight.rows for flight in flights)) < FEWEST_FRAMES:
        raise GatepilotError(f"adapting needs at least {FEWEST_FRAMES} frames, and the footage has {total}")
    chosen, frames = np.linspace(0, total - 1, min(total, max(most, FEWEST_FRAMES))).round().astype(int), []
    for flight in flights:
        tilts = np.nan_to_num(flight.labels(("roll", "pitch"))).tolist()
        frames += [Frame(flight, row, Attitude(*tilts[row])) for row in chosen[(chosen >= 0) & (chosen < flight.rows)]]
        chosen -= flight.rows
    return frames


def views(frames: Sequence[Frame], view: Calibration) -> Iterator[np.ndarray]:
    """Each flight's file is read once, in order."""
    flight, images = None, iter(list[tuple[int, bytes]]())
    for frame in frames:
        if frame.flight is not flight:
            flight, images = frame.flight, enumerate(frame.flight.images())
        info: FlightInfo = frame.flight.info
        image = next(image for row, image in images if row == frame.row)
        yield network_view(decode_compressed(image), view, info.calibration, info.camera)


def survey(frames: list[Frame], finder: Model, colour: Colour | None) -> Survey:
    """With no `colour`, it takes the commonest among the gates that it is sure of."""
    pictures = tqdm(views(frames, finder.card.view), "surveying", len(frames))
    seen = [gates_in(finder, view, frame.attitude) for frame, view in zip(frames, pictures, strict=True)]
    colour = colour or _commonest([gate.colour for gates in seen for gate in gates if gate.sighting.confidence >= SURE])
    gates = [
        [gate.sighting for gate in found if colour is None or alike(gate.colour, np.array(colour))] for found in seen
    ]
    return Survey(frames, gates, colour)


def gates_in(finder: Model, view: np.ndarray, attitude: Attitude) -> list[Seen]:
    rows, seen = look(finder, view, attitude).tolist(), []
    for sighting in sorted((Sighting(*row) for row in rows if row[0] >= POSSIBLE), reverse=True):
        corners = sighting.pose().outline(1.12 * OPENING, attitude)
        x, y = finder.card.view.pixels(np.linspace(corners, np.roll(corners, 1, 0), 12)).round().astype(int).T
        inside = (x >= 0) & (x < view.shape[1]) & (y >= 0) & (y < view.shape[0])
        samples = view[y[inside], x[inside]]
        if len(samples := samples[samples.any(axis=1)]):  # black is where the lens did not see
            seen.append(Seen(sighting, np.median(samples, axis=0)))
    return seen


def alike(colours: np.ndarray, paint: np.ndarray) -> np.ndarray:
    """Whether that paint could look so in some light: haze and shade change all but its hue."""
    chroma, wanted = ((part - (grey := part.mean(axis=-1, keepdims=True))) / (grey + 20) for part in (colours, paint))
    strength, wanted_strength = np.linalg.norm(chroma, axis=-1), np.linalg.norm(wanted)
    if wanted_strength < COLOURFUL:
        return strength < 2 * COLOURFUL
    return (chroma @ wanted > 0.8 * strength * wanted_strength) & (strength > 0.2 * wanted_strength)


def _commonest(found: list[np.ndarray]) -> Colour | None:
    if len(found) < FEWEST_GATES:
        return None
    colours = np.array(found)
    group = max((alike(colours, colour) for colour in colours[:: len(colours) // 200 + 1]), key=np.count_nonzero)
    if group.mean() < 0.5:
        return None
    red, green, blue = np.median(colours[group], axis=0).round().astype(int).tolist()
    return red, green, blue


def write_backdrops(site: Survey, view: Calibration, folder: Path) -> None:
    """Frames with their gates painted out. One that was left in would be taught as no gate."""
    folder.mkdir(exist_ok=True)
    every = slice(None, None, len(site.frames) // MOST_BACKDROPS + 1)
    frames = site.frames[every]
    for index, (frame, gates, picture) in enumerate(zip(frames, site.gates[every], views(frames, view), strict=True)):
        mask = np.zeros(picture.shape[:2], np.uint8)
        for gate in gates:
            outer, inner = (view.pixels(gate.pose().outline(scale * OPENING, frame.attitude)) for scale in (1.8, 0.8))
            cv2.fillPoly(mask, [outer.astype(np.int32), inner.astype(np.int32)], [255])
        left, top, width, height = cv2.boundingRect(picture.max(axis=2))
        seen = np.s_[top : top + height, left : left + width] if width > 1 < height else np.s_[:, :]
        picture, mask = np.ascontiguousarray(picture[seen]), np.ascontiguousarray(mask[seen])
        clean = cv2.inpaint(picture, mask, 2, cv2.INPAINT_TELEA)
        (folder / f"{index:04}.jpg").write_bytes(encode_jpeg(clean))
