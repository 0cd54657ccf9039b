import contextlib
import json
import struct
import subprocess
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatepilot_core.errors import BadFrame
from gatepilot_core.images import ENCODINGS, check_jpeg, decode_compressed, decode_frame, encode_jpeg, encode_png

WIDTH, HEIGHT = 16, 12
COLOUR = (200, 90, 30)
NOISE = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
JPEG = encode_jpeg(NOISE)
SYSTEM_PYTHON = Path("/usr/bin/python3")

# cv_bridge is compiled against the system's NumPy, so it runs in the system's Python.
CV_BRIDGE = """
import json, sys
from cv_bridge import CvBridge, CvBridgeError
from sensor_msgs.msg import Image
results = []
for fields in json.load(sys.stdin):
    try:
        message = Image(**{**fields, "data": bytes.fromhex(fields["data"])})
        results.append(CvBridge().imgmsg_to_cv2(message, "rgb8").tobytes().hex())
    except CvBridgeError:
        results.append(None)
json.dump(results, sys.stdout)
"""


def flat_colour(encoding):
    """Rows of 8-bit samples that show COLOUR, laid out from each encoding's definition."""
    red, green, blue = COLOUR
    y, u, v = 116, 85, 181  # BT.601, video range
    channel = {"r": red, "g": green, "b": blue, "a": 255}
    name = {"8UC3": "bgr8", "8UC1": "mono8"}.get(encoding, encoding)
    if name in ("nv12", "nv21"):
        chroma = np.tile((u, v) if name == "nv12" else (v, u), (HEIGHT // 2, WIDTH // 2))
        return np.vstack([np.full((HEIGHT, WIDTH), y), chroma])
    if name.startswith(("yu", "uy")):
        return np.tile((u, y, v, y) if name in ("yuv422", "uyvy") else (y, u, y, v), (HEIGHT, WIDTH // 2))
    if name.startswith("bayer"):
        return np.tile(np.reshape([channel[letter] for letter in name[6:10]], (2, 2)), (HEIGHT // 2, WIDTH // 2))
    pixel = [red] if name.startswith("mono") else [channel[letter] for letter in name.rstrip("168")]
    return np.tile(pixel, (HEIGHT, WIDTH))


def image(encoding, padding=0, big_endian=False, noise=False):
    samples, scale = flat_colour(encoding), 257 if encoding.endswith("16") else 1
    samples = np.random.default_rng(1).integers(0, 255 * scale + 1, samples.shape) if noise else samples * scale
    rows = samples.astype("u1" if scale == 1 else ">u2" if big_endian else "<u2").view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=77)
    size = {"width": WIDTH, "height": HEIGHT, "step": rows.shape[1]}
    return SimpleNamespace(encoding=encoding, is_bigendian=int(big_endian), data=rows.tobytes(), **size)


def changed(message, **fields):
    return SimpleNamespace(**{**vars(message), **fields})


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_shows_its_true_colour(encoding):
    rgb = decode_frame(image(encoding)).rgb()
    expected = COLOUR[:1] * 3 if encoding.startswith(("mono", "8UC1")) else COLOUR
    assert (rgb.shape, rgb.dtype) == ((HEIGHT, WIDTH, 3), np.uint8)
    assert np.abs(rgb.astype(int) - expected).max() <= 2 * encoding.startswith(("yu", "uy", "nv"))


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_padded_rows_and_byte_order_change_no_pixel(encoding):
    plain = decode_frame(image(encoding, noise=True)).rgb()
    for padding, big_endian in ((1, False), (12, False), (0, True), (3, True)):
        np.testing.assert_array_equal(decode_frame(image(encoding, padding, big_endian, noise=True)).rgb(), plain)


@pytest.fixture(scope="module")
def cv_bridge_pixels():
    def system_python(code, text=""):
        return subprocess.run([SYSTEM_PYTHON, "-I", "-c", code], input=text, capture_output=True, text=True, env={})

    if not SYSTEM_PYTHON.exists() or system_python("import cv_bridge, sensor_msgs.msg").returncode:
        pytest.skip("the system's Python has no cv_bridge")
    frames = [image(encoding, noise=True) for encoding in ENCODINGS]
    result = system_python(CV_BRIDGE, json.dumps([vars(changed(frame, data=frame.data.hex())) for frame in frames]))
    assert result.returncode == 0, result.stderr
    return {name: bytes.fromhex(text) for name, text in zip(ENCODINGS, json.loads(result.stdout), strict=True) if text}


def test_pixels_equal_cv_bridges_for_each_encoding_that_it_supports(cv_bridge_pixels):
    assert {"rgb8", "bgr8", "rgba8", "bgra8", "mono8", "mono16", "yuv422", "bayer_rggb8"} <= cv_bridge_pixels.keys()
    ours = {name: decode_frame(image(name, noise=True)).rgb().tobytes() for name in cv_bridge_pixels}
    assert [name for name in ours if ours[name] != cv_bridge_pixels[name]] == []


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (changed(image("rgb8"), encoding="32FC1"), "unknown image encoding '32FC1'"),
        (changed(image("rgb8"), data=bytes(30)), "needs 576 bytes, but holds 30"),
        (changed(image("nv12"), data=bytes(WIDTH * HEIGHT)), "needs 288 bytes"),
        (changed(image("rgb8"), step=WIDTH), "step is 16"),
        (changed(image("rgb8"), height=0), "16x0"),
        (changed(image("rgb8"), width=2**31), "outside"),
        (changed(image("yuv422"), width=15), "pairs"),
    ],
)
def test_a_bad_frame_names_its_fault(message, cause):
    with pytest.raises(BadFrame, match=cause):
        decode_frame(message)


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.sampled_from(list(ENCODINGS)), st.integers(0, 5), st.integers(0, 5), st.integers(0, 48), st.integers(0, 400))
def test_any_header_gives_a_picture_of_that_size_or_a_bad_frame(encoding, width, height, step, size):
    with contextlib.suppress(BadFrame):
        message = changed(image(encoding), width=width, height=height, step=step, data=bytes(size))
        assert decode_frame(message).rgb().shape == (height, width, 3)


def test_files_keep_their_colours():
    flat = np.full((HEIGHT, WIDTH, 3), COLOUR, np.uint8)
    np.testing.assert_array_equal(decode_compressed(encode_png(NOISE)).rgb(), NOISE)
    np.testing.assert_allclose(decode_compressed(encode_jpeg(flat)).rgb(), flat, atol=2)
    assert tuple(cv2.imdecode(np.frombuffer(encode_png(flat), np.uint8), cv2.IMREAD_COLOR)[0, 0]) == COLOUR[::-1]


def test_a_compressed_mosaic_is_turned_to_colour():
    mosaic = cv2.imencode(".png", flat_colour("bayer_grbg8").astype(np.uint8))[1]
    assert (decode_frame(SimpleNamespace(format="bayer_grbg8; png compressed ", data=mosaic)).rgb() == COLOUR).all()


@pytest.mark.parametrize(
    "data",
    [
        cv2.imencode(".jpg", NOISE, (cv2.IMWRITE_JPEG_PROGRESSIVE, 1))[1].tobytes(),
        cv2.imencode(".jpg", NOISE, (cv2.IMWRITE_JPEG_RST_INTERVAL, 2))[1].tobytes(),
        cv2.imencode(".jpg", NOISE[..., 0])[1].tobytes(),
        JPEG + bytes(100),
        JPEG[:-2] + b"\xff\xff\xff\xd9",
        JPEG[:2] + b"\xff\xe1" + struct.pack(">H", 2 + len(JPEG)) + JPEG + JPEG[2:],
    ],
    ids=["progressive", "restarts", "grey", "padded buffer", "fill bytes", "thumbnail"],
)
def test_the_jpegs_that_cameras_make_are_whole(data):
    assert check_jpeg(data)[:2] == (64, 48)
    assert decode_compressed(data).rgb().shape == (48, 64, 3)


@pytest.mark.parametrize(
    "data",
    [
        b"",
        JPEG[:10],
        JPEG[: len(JPEG) // 2],
        JPEG[: len(JPEG) // 2] + JPEG,
        JPEG[:1000] + np.random.default_rng(0).bytes(1500) + JPEG[2500:],
        encode_png(NOISE)[:-500],
    ],
    ids=["empty", "header only", "cut", "run into the next", "noise", "cut PNG"],
)
def test_a_damaged_file_is_a_bad_frame(data):
    with pytest.raises(BadFrame, match="not a whole JPEG"):
        decode_compressed(data)


def test_a_file_that_claims_a_huge_picture_is_refused_before_it_is_decoded():
    jpeg = JPEG.replace(struct.pack(">BHH", 8, 48, 64), struct.pack(">BHH", 8, 30000, 30000))
    png = encode_png(NOISE).replace(struct.pack(">II", 64, 48), struct.pack(">II", 30000, 30000))
    for data in (jpeg, png):
        with pytest.raises(BadFrame, match="30000x30000"):
            decode_compressed(data)
