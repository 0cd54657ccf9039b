"""What is known of a camera: its lens, and how it sits on the drone."""

import math
from pathlib import Path
from typing import Any, Literal, Self

import cv2
import numpy as np
from pydantic import Field, model_validator

from gatepilot_core.errors import GatepilotError
from gatepilot_core.geometry import BODY_TO_OPTICAL, Attitude
from gatepilot_core.images import MAX_SIDE
from gatepilot_core.parameters import Parameters, read_yaml

_COEFFICIENT_COUNTS = {"plumb_bob": (4, 5, 8), "rational_polynomial": (5, 8, 12, 14), "equidistant": (4,)}


class Calibration(Parameters):
    """A lens, in OpenCV's terms: the centre of the first pixel is (0, 0)."""

    width: int = Field(gt=0, le=MAX_SIDE)
    height: int = Field(gt=0, le=MAX_SIDE)
    fx: float = Field(gt=0)
    fy: float = Field(gt=0)
    cx: float
    cy: float
    distortion_model: Literal["plumb_bob", "rational_polynomial", "equidistant"] = "plumb_bob"
    distortion: tuple[float, ...] = ()

    @model_validator(mode="after")
    def _check_coefficients(self) -> Self:
        if any(self.distortion) and len(self.distortion) not in _COEFFICIENT_COUNTS[self.distortion_model]:
            raise ValueError(f"{self.distortion_model} distortion cannot have {len(self.distortion)} coefficients")
        return self

    @classmethod
    def from_fov(cls, width: int, height: int, horizontal_fov_deg: float) -> Self:
        focal = width / 2 / math.tan(math.radians(horizontal_fov_deg) / 2)
        return cls(width=width, height=height, fx=focal, fy=focal, cx=(width - 1) / 2, cy=(height - 1) / 2)

    @classmethod
    def from_camera_info(cls, message: Any) -> Self | None:
        """None for an uncalibrated camera, which sends zeros. ROS 1 spells the matrices in capitals."""
        k, d = (message.k, message.d) if hasattr(message, "k") else (message.K, message.D)
        if k[0] == 0:
            return None
        return cls._from_matrix(message.width, message.height, k, message.distortion_model, d, "camera_info")

    @classmethod
    def from_file(cls, path: Path) -> Self:
        """The YAML file that ROS's camera_calibration writes."""
        saved = read_yaml(path)
        try:
            size = saved["image_width"], saved["image_height"]
            k, d = saved["camera_matrix"]["data"], saved["distortion_coefficients"]["data"]
            return cls._from_matrix(*size, k, saved.get("distortion_model"), d, str(path))
        except KeyError as missing:
            raise GatepilotError(f"{path}: a camera calibration needs {missing}") from None
        except (TypeError, IndexError):
            raise GatepilotError(f"{path} is not laid out as ROS's camera calibration files are") from None

    @classmethod
    def _from_matrix(cls, width: int, height: int, k: Any, model: str | None, d: Any, source: str) -> Self:
        lens = {"width": width, "height": height, "fx": k[0], "fy": k[4], "cx": k[2], "cy": k[5]}
        return cls.parse({**lens, "distortion_model": model or "plumb_bob", "distortion": tuple(d)}, source)

    def matrix(self) -> np.ndarray:
        return np.array([[self.fx, 0.0, self.cx], [0.0, self.fy, self.cy], [0.0, 0.0, 1.0]])

    def resized(self, width: int, height: int) -> Self:
        """The same lens, once its picture is scaled to this size."""
        across, down = width / self.width, height / self.height
        focal = {"fx": self.fx * across, "fy": self.fy * down}
        centre = {"cx": (self.cx + 0.5) * across - 0.5, "cy": (self.cy + 0.5) * down - 0.5}
        return self.model_copy(update={"width": width, "height": height, **focal, **centre})

    def pixels(self, points: np.ndarray) -> np.ndarray:
        """Where an undistorted forward camera sees these points of the body frame. Those behind it fall far outside."""
        across, ahead = points[..., 1:], points[..., :1].clip(min=0.05)
        return (self.cx, self.cy) - np.multiply((self.fx, self.fy), across) / ahead

    def sample_maps(self, view: "Calibration", rotation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each pixel of an undistorted `view`, turned by `rotation` from this camera, its x and y here."""
        build = (cv2.fisheye if self.distortion_model == "equidistant" else cv2).initUndistortRectifyMap
        coefficients = self.distortion if any(self.distortion) else (0.0,) * 4
        size = view.width, view.height
        x, y = build(self.matrix(), np.array(coefficients), rotation, view.matrix(), size, cv2.CV_32FC1)
        return x, y


class CameraSettings(Parameters):
    """What a profile says of the camera."""

    fov_deg: float = Field(90.0, ge=20, le=170, description="Horizontal field of view, used without a calibration.")
    pitch_deg: float = Field(0.0, ge=-45, le=45, description="Mounting angle; positive looks down, as in REP-103.")

    def calibration(self, width: int, height: int, known: Calibration | None) -> Calibration:
        """The lens for frames of this size: the known one, scaled, or else one with the profile's field of view."""
        if known is None:
            return Calibration.from_fov(width, height, self.fov_deg)
        if abs(width * known.height / (height * known.width) - 1) > 0.02:
            raise GatepilotError(
                f"frames are {width}x{height} but the calibration is for {known.width}x{known.height}, another shape"
            )
        return known.resized(width, height)

    def to_forward_camera(self) -> np.ndarray:
        """Takes this camera's optical axes to those of one that looks along the body's x axis."""
        return BODY_TO_OPTICAL @ Attitude(pitch=math.radians(self.pitch_deg)).matrix() @ BODY_TO_OPTICAL.T
