"""What a real camera does to a picture: exposure, colour, blur, noise and compression."""

import cv2
import numpy as np

from gatepilot_core.images import decode_compressed, encode_jpeg

_GRAIN_SPARE = 4096


class Optics:
    def __init__(self, rng: np.random.Generator, harshness: float = 1.0) -> None:
        """At a `harshness` of 0 the camera is nearly perfect."""

        def sometimes(chance: float, low: float, high: float) -> float:
            return float(rng.uniform(low, high) * harshness) if rng.random() < chance else 0.0

        self._rng = rng
        gain = np.exp(sometimes(0.6, -1.1, 0.45) + harshness * rng.normal(0, 0.08, 3))
        greyness, haze = sometimes(0.5, -0.2, 0.6), sometimes(0.35, 0, 0.45)
        mix = gain[:, None] * ((1 - greyness) * np.eye(3) + greyness / 3) * (1 - haze)
        self._colour = np.column_stack([mix, np.full(3, haze * rng.uniform(60, 255))])
        self._blur = sometimes(0.5, 0.3, 1.2)
        self._smear = sometimes(0.25, 2, 7)
        self._noise = 1 + sometimes(0.6, 0, 9)
        self._quality = 100 - round(sometimes(0.35, 15, 80))
        self._grain = np.zeros(0, np.int8)

    def __call__(self, image: np.ndarray) -> np.ndarray:
        rng = self._rng
        image = cv2.transform(image, self._colour)
        if self._blur:
            image = cv2.GaussianBlur(image, (5, 5), self._blur)
        if self._smear:
            length = 1 + 2 * round(rng.uniform(0, self._smear) / 2)
            image = cv2.blur(image, (length, 1) if rng.random() < 0.7 else (1, length))
        if self._grain.size != image.size + _GRAIN_SPARE:  # fresh noise for each frame would cost more than the frame
            self._grain = np.resize(
                (rng.standard_normal(30011) * self._noise).round().astype(np.int8), image.size + _GRAIN_SPARE
            )
        start = rng.integers(_GRAIN_SPARE)
        image = cv2.add(image, self._grain[start : start + image.size].reshape(image.shape), dtype=cv2.CV_8U)
        return image if self._quality == 100 else decode_compressed(encode_jpeg(image, self._quality)).rgb()
