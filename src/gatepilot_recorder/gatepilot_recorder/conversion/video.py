"""A video file as the unlabelled samples of one flight."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tqdm import tqdm

from gatepilot_core.clock import SECOND
from gatepilot_core.dataset import FlightInfo, Sample
from gatepilot_core.errors import GatepilotError
from gatepilot_core.images import encode_jpeg, encode_png
from gatepilot_recorder.conversion.settings import ConversionSettings

SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mts", ".ts", ".mpg", ".h264")


def is_video(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and path.is_file()


def video_samples(
    path: Path, settings: ConversionSettings, info: FlightInfo, dropped: Counter[str]
) -> Iterator[Sample]:
    import av  # slow to import, and bags have no need of it

    encode = encode_png if settings.lossless else encode_jpeg
    try:
        # Given as an open file, so that no name is taken for an address.
        with path.open("rb") as file, av.open(file, "r", options={"protocol_whitelist": "none"}) as container:
            if not container.streams.video:
                raise GatepilotError("it holds no video")
            stream, count = container.streams.video[0], 0
            start = float((stream.start_time or 0) * (stream.time_base or 0))
            for packet in tqdm(container.demux(stream), f"converting {path.name}", stream.frames, False, delay=1):
                try:
                    frames = packet.decode()
                except av.InvalidDataError:
                    dropped["corrupt"] += 1
                    continue
                for frame in (frame for frame in frames if isinstance(frame, av.VideoFrame)):
                    seconds = count / float(stream.guessed_rate or 30) if frame.time is None else frame.time - start
                    count += 1
                    if settings.keep and not any(begin <= seconds <= end for begin, end in settings.keep):
                        dropped["outside the times given"] += 1
                        continue
                    # A phone stores its pictures as the sensor saw them, and says how to turn them.
                    stored: np.ndarray = frame.to_ndarray(format="rgb24")
                    rgb = np.ascontiguousarray(np.rot90(stored, round(frame.rotation / 90)))
                    info.camera.calibration(rgb.shape[1], rgb.shape[0], info.calibration)
                    yield Sample(round(seconds * SECOND), encode(rgb))
    except av.FFmpegError as error:
        raise GatepilotError(f"it is not a video that can be read: {error.strerror}") from None
