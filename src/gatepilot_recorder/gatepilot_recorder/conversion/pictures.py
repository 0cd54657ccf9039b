"""Frames as the files that a dataset stores."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gatepilot_core.errors import BadFrame
from gatepilot_core.images import check_jpeg, decode_frame, encode_jpeg, encode_png, is_plain_jpeg
from gatepilot_recorder.parallel import map_frames
from gatepilot_recorder.tracks import FrameTrack


class Stored(NamedTuple):
    file: bytes
    size: tuple[int, int]


class PictureStore:
    def __init__(self, frames: FrameTrack, lossless: bool) -> None:
        self._frames = frames
        self._encode = encode_png if lossless else encode_jpeg
        self._sound_tables = b""

    def picture(self, index: int) -> Stored | BadFrame:
        try:
            message = self._frames.message(index)
            if is_plain_jpeg(message):  # kept byte for byte
                width, height, tables = check_jpeg(message.data)
                if tables != self._sound_tables:  # behind tables that decoded once, whole data decodes too
                    decode_frame(message)
                    self._sound_tables = tables
                return Stored(message.data.tobytes(), (width, height))
            picture = decode_frame(message)
            return Stored(self._encode(picture), (picture.pixels.shape[1], picture.pixels.shape[0]))
        except BadFrame as error:
            return BadFrame(str(error))  # without the traceback, which holds on to the frame

    def pictures(self, indices: np.ndarray) -> Iterator[Stored | BadFrame]:
        return map_frames(self.picture, self._frames, indices, batch_frames=32)
