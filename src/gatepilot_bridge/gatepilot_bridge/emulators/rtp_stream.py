"""Pictures to RTP packets, in the manner of the Bebop: H.264 in slices, with a rolling refresh for key frames."""

import re
from collections.abc import Iterator
from fractions import Fraction

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from gatepilot_bridge.bebop.rtp import CLOCK_HZ, FU_A, HEADER, PAYLOAD_TYPE, STAP_A
from gatepilot_core.clock import SECOND

RATE_HZ = 30
_PAYLOAD = 1300
_ENCODER_OPTIONS = {
    "preset": "ultrafast",
    "tune": "zerolatency",
    "threads": "1",
    "crf": "24",
    "x264-params": "intra-refresh=1:keyint=15:slices=6:repeat-headers=1:vbv-maxrate=2500:vbv-bufsize=250",
}


class RtpStream:
    def __init__(self) -> None:
        self._encoder = av.CodecContext.create("libx264", "w")
        self._converter = VideoReformatter()
        self._frames = self._sequence = 0

    def packets(self, time_ns: int, rgb: np.ndarray, extension: bytes = b"") -> Iterator[bytes]:
        payloads = list(_payloads(self._encode(rgb)))
        timestamp = time_ns * CLOCK_HZ // SECOND % 2**32
        for index, payload in enumerate(payloads):
            self._sequence = (self._sequence + 1) % 2**16
            extra = b"" if index else extension
            marker = 0x80 if index == len(payloads) - 1 else 0
            header = HEADER.pack(0x90 if extra else 0x80, marker | PAYLOAD_TYPE, self._sequence, timestamp, 1)
            yield header + extra + payload

    def _encode(self, rgb: np.ndarray) -> list[bytes]:
        encoder = self._encoder
        if not self._frames:
            encoder.height, encoder.width = rgb.shape[:2]
            encoder.pix_fmt, encoder.time_base, encoder.framerate = "yuv420p", Fraction(1, RATE_HZ), Fraction(RATE_HZ)
            encoder.options = dict(_ENCODER_OPTIONS)
        frame = self._converter.reformat(av.VideoFrame.from_ndarray(rgb, "rgb24"), format="yuv420p")
        frame.pts, self._frames = self._frames, self._frames + 1
        return re.split(b"\0?\0\0\1", b"".join(map(bytes, encoder.encode(frame))))[1:]


def _payloads(units: list[bytes]) -> Iterator[bytes]:
    small: list[bytes] = []
    for unit in (*units, b""):
        if small and (not unit or sum(map(len, small)) + len(unit) > _PAYLOAD):
            together = bytes([0x60 | STAP_A]) + b"".join(len(each).to_bytes(2) + each for each in small)
            yield together if len(small) > 1 else small[0]
            small = []
        if len(unit) <= _PAYLOAD:
            small.append(unit)
            continue
        for start in range(1, len(unit), _PAYLOAD):
            ends = (start == 1) << 7 | (start + _PAYLOAD >= len(unit)) << 6
            yield bytes([unit[0] & 0xE0 | FU_A, ends | unit[0] & 0x1F]) + unit[start : start + _PAYLOAD]
