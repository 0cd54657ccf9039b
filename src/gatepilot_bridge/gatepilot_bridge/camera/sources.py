"""Frames as they come, each with its time of exposure on the monotonic clock. A source runs on its own thread."""

import contextlib
import socket
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import av

from gatepilot_bridge.airframe import within
from gatepilot_bridge.bebop.relay import MAX_SIZE, STAMP
from gatepilot_bridge.clocks import DeviceClock
from gatepilot_bridge.profile import VideoSettings
from gatepilot_core.clock import SECOND, nanoseconds

Frames = Iterator[tuple[int, av.VideoFrame]]

_LIVE_OPTIONS: dict[str, Any] = {
    "fflags": "nobuffer",
    "max_delay": "0",
    "analyzeduration": "100000",
    "fpsprobesize": "0",
}
_TIMEOUT_S = 3.0, 1.0  # to open, and to read
# One thread and no reordering, so that each frame comes out as it goes in. Damaged ones come out too, concealed.
_DECODER_OPTIONS = {"threads": "1", "flags": "+low_delay+output_corrupt", "flags2": "+showall", "max_pixels": "9000000"}


def _decoded(decoder: av.VideoCodecContext, packet: av.Packet) -> list[av.VideoFrame]:
    try:
        return decoder.decode(packet)
    except av.FFmpegError:
        return []


def h264_decoder() -> Callable[[bytes], list[av.VideoFrame]]:
    decoder = av.CodecContext.create("h264", "r")
    decoder.options = dict(_DECODER_OPTIONS)
    return lambda data: _decoded(decoder, av.Packet(data)) if data else []  # an empty packet would end the stream


def bebop_frames(relay_name: str, closing: threading.Event) -> Frames:
    decode = h264_decoder()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as relay:
        relay.bind(relay_name)
        relay.settimeout(0.1)
        buffer = memoryview(bytearray(MAX_SIZE))
        while not closing.is_set():
            with contextlib.suppress(TimeoutError):
                size = relay.recv_into(buffer)
                for frame in decode(bytes(buffer[STAMP.size : size])):
                    yield STAMP.unpack_from(buffer)[0], frame


def is_file(source: str) -> bool:
    return "://" not in source and Path(source).is_file()


def file_frames(source: str, settings: VideoSettings, closing: threading.Event) -> Frames:
    """Played once, at its own pace."""
    with av.open(source, options=_options(settings)) as container:
        stream, start = container.streams.video[0], None
        for index, frame in enumerate(container.decode(stream)):
            offset = nanoseconds(index / float(stream.guessed_rate or 30) if frame.time is None else frame.time)
            start = time.monotonic_ns() - offset if start is None else start
            if closing.wait((start + offset - time.monotonic_ns()) / SECOND):
                return
            yield start + offset, frame


def live_frames(source: str, settings: VideoSettings, closing: threading.Event) -> Frames:
    is_device, clock = "://" not in source, DeviceClock()
    options = _options(settings) if is_device else _LIVE_OPTIONS | _options(settings)
    with av.open(source, format="v4l2" if is_device else None, options=options, timeout=_TIMEOUT_S) as container:
        stream = container.streams.video[0]
        stream.codec_context.options = {**_DECODER_OPTIONS, "flags": "+output_corrupt"}  # it may hold B-frames
        for packet in container.demux(stream):
            now = time.monotonic_ns()
            if closing.is_set():
                return
            for frame in _decoded(stream.codec_context, packet):
                taken = now if frame.time is None else nanoseconds(frame.time)
                # The kernel stamps a V4L2 frame on the monotonic clock already.
                stamp = taken if is_device and within(now, taken, SECOND) else clock.observe(taken, now)
                yield stamp - nanoseconds(settings.delay_s), frame


def _options(settings: VideoSettings) -> dict[str, Any]:
    return {name: str(value) for name, value in settings.options.items()}
