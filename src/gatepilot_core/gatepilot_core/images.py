"""The pixels of Image and CompressedImage messages, from rclpy or from a bag."""

import re
import struct
from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np

from gatepilot_core.errors import BadFrame

MAX_SIDE = 8192
# From a frame's width and height, how often its user would halve it. A JPEG decodes much faster to the smaller size.
Halvings = Callable[[int, int], int]


class Picture(NamedTuple):
    """8-bit pixels in the camera's own channel order, so that a view can shrink them before it converts them."""

    pixels: np.ndarray
    to_rgb: int | None = None  # an OpenCV colour conversion

    def rgb(self) -> np.ndarray:
        return self.pixels if self.to_rgb is None else cv2.cvtColor(self.pixels, self.to_rgb)


class JpegHeader(NamedTuple):
    width: int
    height: int
    tables: bytes  # everything before the pixels, which a camera repeats in every frame


class _Layout(NamedTuple):
    channels: int
    to_rgb: int | None
    depth: int = 1  # bytes a channel
    shared_colour: bool = False  # neighbouring pixels share it, so it must be converted before any resizing


# ROS names a Bayer pattern from its first row and OpenCV from its second.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2RGB,
    "bggr": cv2.COLOR_BayerRG2RGB,
    "gbrg": cv2.COLOR_BayerGR2RGB,
    "grbg": cv2.COLOR_BayerGB2RGB,
}
_PLAIN = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
}
_PLANAR = {"nv12": cv2.COLOR_YUV2RGB_NV12, "nv21": cv2.COLOR_YUV2RGB_NV21}
ENCODINGS = {
    **{f"{name}{8 * depth}": _Layout(*layout, depth) for name, layout in _PLAIN.items() for depth in (1, 2)},
    **{f"bayer_{name}{8 * depth}": _Layout(1, code, depth, True) for name, code in _BAYER.items() for depth in (1, 2)},
    **dict.fromkeys(("yuv422", "uyvy"), _Layout(2, cv2.COLOR_YUV2RGB_UYVY, 1, True)),
    **dict.fromkeys(("yuv422_yuy2", "yuy2", "yuyv"), _Layout(2, cv2.COLOR_YUV2RGB_YUY2, 1, True)),
    **{name: _Layout(1, code, 1, True) for name, code in _PLANAR.items()},
    "8UC1": _Layout(*_PLAIN["mono"]),
    "8UC3": _Layout(*_PLAIN["bgr"]),
}

_COMPRESSED_MOSAIC = re.compile(f"bayer_({'|'.join(_BAYER)})")  # image_transport compresses it as a grey picture

_JPEG_SCALES = cv2.IMREAD_COLOR, cv2.IMREAD_REDUCED_COLOR_2, cv2.IMREAD_REDUCED_COLOR_4, cv2.IMREAD_REDUCED_COLOR_8
_PNG_START = b"\x89PNG\r\n\x1a\n"
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # the rest are an escaped byte, restarts and padding
_START_OF_FRAME, _START_OF_SCAN, _END_OF_IMAGE = (0xC0, 0xC1, 0xC2, 0xC9, 0xCA), 0xDA, 0xD9
_BETWEEN_SCANS = (0xC4, 0xCC, _START_OF_SCAN, 0xDB, 0xDD, 0xFE)  # tables and comments


def decode_image(message: Any) -> Picture:
    """An Image's pixels, with no copy where the encoding allows it."""
    encoding, width, height, step = message.encoding, message.width, message.height, message.step
    layout = ENCODINGS.get(encoding)
    if layout is None:
        raise BadFrame(f"unknown image encoding {encoding!r}; these are read: {', '.join(ENCODINGS)}")
    _check_size(width, height)
    planar = encoding in _PLANAR
    if ((planar or layout.channels == 2) and width % 2) or (planar and height % 2):
        raise BadFrame(f"a {encoding} frame cannot be {width}x{height}: its pixels come in pairs")
    rows, row_bytes = height * 3 // 2 if planar else height, width * layout.channels * layout.depth
    if step < row_bytes:
        raise BadFrame(f"a {encoding} row of {width} pixels needs {row_bytes} bytes, but the frame's step is {step}")
    data = np.frombuffer(message.data, np.uint8)
    if data.size < rows * step:
        raise BadFrame(f"a {width}x{height} {encoding} frame needs {rows * step} bytes, but holds {data.size}")
    pixels: np.ndarray = data[: rows * step].reshape(rows, step)[:, :row_bytes]
    if layout.depth == 2:
        pixels = np.ascontiguousarray(pixels).view(">u2" if message.is_bigendian else "<u2").astype(np.uint16)
    picture = Picture(pixels.reshape(rows, width, -1) if layout.channels > 1 else pixels, layout.to_rgb)
    if layout.shared_colour:
        picture = Picture(picture.rgb())
    if layout.depth == 2:
        picture = picture._replace(pixels=cv2.convertScaleAbs(picture.pixels, alpha=255 / 65535))
    return picture


def decode_compressed(data: Any, format_name: str = "", halvings: Halvings | None = None) -> Picture:
    """The pixels of a JPEG or PNG file's bytes, as a CompressedImage or a dataset holds them."""
    encoded, mosaic, shrink = np.frombuffer(data, np.uint8), _COMPRESSED_MOSAIC.match(format_name), 0
    if is_jpeg(encoded):
        width, height, _ = check_jpeg(encoded)
        shrink = min(halvings(width, height), 3) if halvings and width and not mosaic else 0
        while (width | height) % (1 << shrink):  # a part of a block would move the picture's centre
            shrink -= 1
    elif bytes(encoded[:8]) == _PNG_START and encoded.size > 24:
        _check_size(*struct.unpack_from(">II", encoded.data, 16))
    try:
        pixels = cv2.imdecode(encoded, _JPEG_SCALES[shrink] | cv2.IMREAD_IGNORE_ORIENTATION)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise BadFrame(f"a compressed frame of {encoded.size} bytes is not a whole JPEG or PNG")
    _check_size(pixels.shape[1], pixels.shape[0])
    if mosaic:
        return Picture(cv2.cvtColor(pixels[..., 0], _BAYER[mosaic[1]]))
    return Picture(pixels, cv2.COLOR_BGR2RGB)


def decode_frame(message: Any, halvings: Halvings | None = None) -> Picture:
    """An Image or a CompressedImage."""
    if hasattr(message, "encoding"):
        return decode_image(message)
    return decode_compressed(message.data, message.format, halvings)


def is_plain_jpeg(message: Any) -> bool:
    """Whether the frame's bytes, as they are, make a JPEG file of its picture."""
    return not hasattr(message, "encoding") and is_jpeg(message.data) and not _COMPRESSED_MOSAIC.match(message.format)


def is_jpeg(data: Any) -> bool:
    return bytes(data[:2]) == b"\xff\xd8"


def check_jpeg(data: Any) -> JpegHeader:
    """Walks the markers without decoding. A decoder would paint over a cut or a burst of noise, and say nothing."""
    view, position, size, header_end = memoryview(data), 2, (0, 0), 0
    while marker := _JPEG_MARKER.search(view, position):
        kind, start = marker[0][1], marker.end()
        if kind == _END_OF_IMAGE and header_end:
            return JpegHeader(*size, bytes(view[:header_end]))
        if kind < 0xC0 or kind in (0xD8, _END_OF_IMAGE) or start + 7 > len(view):
            break
        length, height, width = struct.unpack_from(">HxHH", view, start)
        position = start + length
        if header_end and kind not in _BETWEEN_SCANS:
            break
        if kind in _START_OF_FRAME:
            _check_size(*(size := (width, height)))
        elif kind == _START_OF_SCAN:
            header_end = header_end or position
    raise BadFrame(f"a compressed frame of {len(view)} bytes is not a whole JPEG")


def encode_jpeg(picture: Picture | np.ndarray, quality: int = 95) -> bytes:
    """An array is RGB."""
    return cv2.imencode(".jpg", _bgr(picture), (cv2.IMWRITE_JPEG_QUALITY, quality))[1].tobytes()


def encode_png(picture: Picture | np.ndarray) -> bytes:
    return cv2.imencode(".png", _bgr(picture))[1].tobytes()


def _bgr(picture: Picture | np.ndarray) -> np.ndarray:
    if not isinstance(picture, Picture):
        picture = Picture(picture)
    return picture.pixels if picture.to_rgb == cv2.COLOR_BGR2RGB else cv2.cvtColor(picture.rgb(), cv2.COLOR_RGB2BGR)


def _check_size(width: int, height: int) -> None:
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
        raise BadFrame(f"a frame of {width}x{height} pixels is outside 1x1 to {MAX_SIDE}x{MAX_SIDE}")
