"""Random colours, as RGB from 0 to 255."""

import colorsys

import numpy as np

Span = tuple[float, float]


def colour(
    rng: np.random.Generator, hue: Span = (0, 1), saturation: Span = (0, 1), value: Span = (0.05, 1)
) -> np.ndarray:
    h, s, v = (low + (high - low) * rng.random() for low, high in (hue, saturation, value))
    return 255 * np.array(colorsys.hsv_to_rgb(h % 1, s, v))


def everyday_colour(rng: np.random.Generator) -> np.ndarray:
    """Most things are dull, and a few are bright."""
    return colour(rng, saturation=(0, 0.3) if rng.random() < 0.6 else (0.2, 1))


def varied(rng: np.random.Generator, base: np.ndarray, spread: float = 0.3) -> np.ndarray:
    return np.clip(base * (1 + spread * rng.uniform(-1, 1)) + rng.uniform(-25, 25, 3) * spread, 0, 255)
