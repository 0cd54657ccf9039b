import cv2
import numpy as np
import pytest

from gatepilot_core.camera import Calibration, CameraSettings
from gatepilot_core.errors import GatepilotError
from gatepilot_core.geometry import BODY_TO_OPTICAL, Attitude
from gatepilot_core.images import Picture, decode_compressed, encode_jpeg
from gatepilot_core.ros.messages import camera_info_message
from gatepilot_core.view import halvings_for, network_view

VIEW = Calibration.from_fov(320, 240, 90)
TARGET = np.array([4.0, 1.5, 0.5])  # ahead, to the left and above
IN_VIEW = (159.5 - 160 * 1.5 / 4, 119.5 - 160 * 0.5 / 4)


def photograph(lens, pitch=0.0):
    point = (BODY_TO_OPTICAL @ Attitude(pitch=pitch).matrix().T @ TARGET).reshape(1, 1, 3)
    project = cv2.fisheye.projectPoints if lens.distortion_model == "equidistant" else cv2.projectPoints
    x, y = project(point, np.zeros(3), np.zeros(3), lens.matrix(), np.array(lens.distortion or [0.0] * 4))[0].ravel()
    rows, columns = np.indices((lens.height, lens.width))
    image = np.zeros((lens.height, lens.width, 3), np.uint8)
    image[..., 0] = 255 * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (lens.fx / 40) ** 2)
    return image


def centroid(view):
    moments = cv2.moments(view[..., 0])
    return moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]


@pytest.mark.parametrize(
    "lens",
    [
        VIEW,
        Calibration.from_fov(640, 480, 90),
        Calibration.from_fov(856, 480, 77),
        Calibration.from_fov(1921, 1081, 120),
        Calibration.from_fov(160, 120, 100),
        Calibration(width=640, height=480, fx=400, fy=380, cx=300, cy=260, distortion=(-0.3, 0.1, 0.001, 0.0, 0.0)),
        Calibration.from_fov(848, 800, 110).changed(
            {"distortion_model": "equidistant", "distortion": (0.0, 0.04, 0, 0)}
        ),
    ],
)
def test_every_lens_gives_the_same_view(lens):
    assert centroid(network_view(Picture(photograph(lens)), VIEW, lens)) == pytest.approx(IN_VIEW, abs=0.15)


@pytest.mark.parametrize("pitch_deg", [-20, 15])
def test_a_tilted_mount_gives_the_forward_view(pitch_deg):
    picture = Picture(photograph(VIEW, np.radians(pitch_deg)))
    view = network_view(picture, VIEW, VIEW, CameraSettings(pitch_deg=pitch_deg))
    assert centroid(view) == pytest.approx(IN_VIEW, abs=0.15)


def test_without_a_calibration_the_profiles_field_of_view_holds_and_bgr_becomes_rgb():
    picture = Picture(photograph(Calibration.from_fov(640, 360, 70))[..., ::-1].copy(), cv2.COLOR_BGR2RGB)
    view = network_view(picture, VIEW, None, CameraSettings(fov_deg=70))
    assert centroid(view) == pytest.approx(IN_VIEW, abs=0.15)


def test_what_the_lens_did_not_see_is_black_with_no_dim_rim():
    view = network_view(Picture(np.full((480, 856, 3), 200, np.uint8)), VIEW, Calibration.from_fov(856, 480, 77))
    assert set(np.unique(view)) == {0, 200}
    assert (view[0, 0, 0], view[120, 160, 0]) == (0, 200)


def test_a_calibration_follows_a_scaled_stream_but_not_one_of_another_shape():
    small = Calibration.from_fov(428, 240, 77)
    view = network_view(Picture(photograph(small)), VIEW, Calibration.from_fov(856, 480, 77))
    assert centroid(view) == pytest.approx(IN_VIEW, abs=0.15)
    with pytest.raises(GatepilotError, match="428x240 but the calibration is for 320x240"):
        network_view(Picture(photograph(small)), VIEW, VIEW)


def test_camera_info_gives_the_lens_and_zeros_give_none():
    lens = Calibration(width=640, height=480, fx=400, fy=380, cx=300, cy=260, distortion=(-0.3, 0.1, 0, 0, 0))
    message = camera_info_message(0, lens)
    assert Calibration.from_camera_info(message) == lens
    message.k = np.zeros(9)
    assert Calibration.from_camera_info(message) is None


@pytest.mark.parametrize(
    ("size", "decoded"), [((1280, 720), (160, 90)), ((860, 484), (215, 121)), ((641, 480), (641, 480))]
)
def test_a_jpeg_that_is_decoded_small_gives_the_same_view(size, decoded):
    view, lens = Calibration.from_fov(48, 36, 60), Calibration.from_fov(*size, 90)
    y, x = np.indices(size[::-1]) / size[0]
    jpeg = encode_jpeg((128 + 120 * np.sin([30 * x, 30 * y, 20 * (x + y)])).astype(np.uint8).transpose(1, 2, 0))
    small = decode_compressed(jpeg, halvings=halvings_for(view, lens, CameraSettings()))
    assert small.pixels.shape[1::-1] == decoded
    whole = network_view(decode_compressed(jpeg), view, lens).astype(int)
    assert np.abs(network_view(small, view, lens) - whole).mean() < 2
