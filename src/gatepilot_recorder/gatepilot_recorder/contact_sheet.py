"""One picture that shows frames from across a bag or a dataset, each with a caption."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np

from gatepilot_core.clock import SECOND
from gatepilot_core.dataset import Flight
from gatepilot_core.errors import BadFrame, GatepilotError
from gatepilot_core.images import Picture, decode_compressed, decode_frame, encode_jpeg, encode_png
from gatepilot_recorder.tracks import FrameTrack, Track

TILES, COLUMNS = 24, 6
WIDTH, HEIGHT, LINE = 280, 170, 16

Tile = tuple[Picture | None, tuple[str, str]]  # None for a corrupt frame


def bag_tiles(tracks: list[Track]) -> Iterator[Tile]:
    cameras = [track for track in tracks if isinstance(track, FrameTrack)]
    for camera in cameras:
        order = np.argsort(camera.times, kind="stable")
        for index in order[_spread(len(camera), max(1, TILES // len(cameras)))]:
            try:
                picture = decode_frame(camera.message(index))
            except BadFrame:
                picture = None
            yield picture, (camera.topic.name, f"{(camera.times[index] - camera.times[order[0]]) / SECOND:.2f} s")


def dataset_tiles(flights: list[Flight]) -> Iterator[Tile]:
    chosen = _spread(sum(flight.rows for flight in flights), TILES)
    for flight in flights:
        if len(rows := chosen[(chosen >= 0) & (chosen < flight.rows)]):
            stamps, labels = flight.stamps(), flight.labels(("vx", "vy", "vz"))
            for row in rows:
                velocity = "" if np.isnan(labels[row]).any() else "  v {:+.1f} {:+.1f} {:+.1f}".format(*labels[row])
                caption = flight.path.stem, f"{(stamps[row] - stamps[0]) / SECOND:.2f} s{velocity}"
                yield decode_compressed(flight.image(row)), caption
        chosen -= flight.rows


def write_sheet(path: Path, tiles: Iterable[Tile]) -> None:
    encode = {".png": encode_png, ".jpg": encode_jpeg, ".jpeg": encode_jpeg}.get(path.suffix.lower())
    if encode is None:
        raise GatepilotError(f"a contact sheet is a .png or a .jpg, not {path.name}")
    cells = [_cell(*tile) for tile in tiles]
    if not cells:
        raise GatepilotError("there are no frames to put on a contact sheet")
    columns = min(COLUMNS, len(cells))
    cells += [np.zeros_like(cells[0])] * (-len(cells) % columns)
    sheet = np.vstack([np.hstack(cells[start : start + columns]) for start in range(0, len(cells), columns)])
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode(sheet))
    except OSError as error:
        raise GatepilotError(f"cannot write {path}: {error.strerror}") from None


def _spread(count: int, most: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def _cell(picture: Picture | None, caption: tuple[str, str]) -> np.ndarray:
    cell = np.zeros((HEIGHT + 2 * LINE + 8, WIDTH + 4, 3), np.uint8)
    if picture is not None:
        rgb = picture.rgb()
        scale = min(WIDTH / rgb.shape[1], HEIGHT / rgb.shape[0])
        width, height = max(1, int(rgb.shape[1] * scale)), max(1, int(rgb.shape[0] * scale))
        cell[HEIGHT - height : HEIGHT, :width] = cv2.resize(rgb, (width, height), interpolation=cv2.INTER_AREA)
    lines = caption[0][-40:], caption[1] + ("  not a readable picture" if picture is None else "")
    for number, line in enumerate(lines, 1):
        cv2.putText(cell, line, (2, HEIGHT + number * LINE), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (255,) * 3, 1, cv2.LINE_AA)
    return cell
