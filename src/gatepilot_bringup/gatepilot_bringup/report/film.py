"""A recorded flight's frames, annotated, as stills and as a video."""

import bisect
import io
import math
from fractions import Fraction

import av
import cv2
import numpy as np
from tqdm import tqdm

from gatepilot_bringup.report.flight import RecordedFlight
from gatepilot_core.errors import GatepilotError
from gatepilot_core.geometry import Attitude
from gatepilot_core.images import decode_frame, encode_jpeg
from gatepilot_core.overlay import Annotation, annotated
from gatepilot_core.state import Command, GatePose
from gatepilot_recorder.parallel import map_frames

RATE_HZ, MOST_FRAMES = 20, 12_000  # a flight of over ten minutes gets a lower rate
STILL_WIDTH = 320
_H264, _MS = {"preset": "veryfast", "crf": "28", "bf": "0"}, Fraction(1, 1000)


class Film:
    def __init__(self, flight: RecordedFlight, opening: float) -> None:
        assert flight.footage is not None
        self._flight, self._footage, self._opening = flight, flight.footage, opening
        self._seconds = dict(zip(flight.run.frames.indices.tolist(), flight.frame_seconds.tolist(), strict=True))
        self.bad_frames: set[int] = set()

    def frame(self, index: int) -> np.ndarray | None:
        flight, footage, second = self._flight, self._footage, self._seconds[index]
        gate, pose = flight.gates.row_at(second, 0.001), flight.poses.row_at(second, 0.5)
        command = flight.filtered.row_at(second, 0.2)
        said = bisect.bisect(flight.safety_states, second, key=lambda change: change[0])
        notes = Annotation(
            GatePose(*gate[:3], gate[5]) if gate else None,  # type: ignore[call-arg]
            self._opening,
            Attitude(*pose[3:]) if pose else Attitude(),
            Command(*command) if command else None,
            f"{second:.2f} s   {flight.safety_states[said - 1][1] if said else ''}",
        )
        try:
            return annotated(decode_frame(footage.frames.message(index)), footage.lens, footage.camera, notes)
        except GatepilotError:
            self.bad_frames.add(index)
            return None

    def still(self, second: float) -> bytes | None:
        """The last frame by then that can be read, as a JPEG."""
        last = max(1, int(np.searchsorted(self._flight.frame_seconds, second, "right")))
        for index in self._flight.run.frames.indices[:last][:-20:-1].tolist():
            if (image := self.frame(index)) is not None:
                scale = STILL_WIDTH / image.shape[1]
                return encode_jpeg(cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), 80)
        return None

    def video(self) -> bytes | None:
        """An MP4 whose time is the report's."""
        seconds = self._flight.frame_seconds
        interval = max(1 / RATE_HZ, seconds[-1] / MOST_FRAMES if len(seconds) > MOST_FRAMES else 0)
        _, chosen = np.unique(np.floor(seconds / interval + 0.01), return_index=True)
        images = map_frames(self.frame, self._footage.frames, self._flight.run.frames.indices[chosen], 8)
        file, stream, last_ms = io.BytesIO(), None, -1
        with av.open(file, "w", "mp4") as container:
            shown = zip(seconds[chosen].tolist(), images, strict=True)
            for second, image in tqdm(shown, "drawing", len(chosen), False, unit=" frames", delay=1):
                if image is None:
                    continue
                if stream is None:
                    height, width, _ = image.shape
                    stream = container.add_stream("libx264", RATE_HZ, _H264, width=width, height=height, time_base=_MS)
                picture = av.VideoFrame.from_ndarray(image, "rgb24")
                picture.pts = last_ms = max(last_ms + 1, math.floor(1000 * second))
                container.mux(stream.encode(picture))
            if stream is not None:
                container.mux(stream.encode())
        return file.getvalue() if stream else None
