"""Filters for the image_filter example. Each reads `source` and fills `target`: bytes of shape (height, width, 3)."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from editor import progress, to_light, to_srgb  # type: ignore[import-not-found]

if TYPE_CHECKING:
    from typing import Any

    # A NumPy array on the editor's own pixels.
    type Image = Any


def blur(source: Image, target: Image, radius: int = 2) -> None:
    """Averages the light of each pixel's neighbours, so that bright spots stay bright."""
    height, width, _ = source.shape
    light = [to_light(level) for level in range(256)]
    for y in range(height):
        for x in range(width):
            for channel in range(3):
                total = 0.0
                for dy in range(-radius, radius + 1):
                    for dx in range(-radius, radius + 1):
                        total += light[source[min(max(y + dy, 0), height - 1), min(max(x + dx, 0), width - 1), channel]]
                target[y, x, channel] = to_srgb(total / (2 * radius + 1) ** 2)


def edges(source: Image, target: Image) -> None:
    """Sobel's operator on the brightness, which whole-array operations work out first."""
    grey = source.mean(axis=2)
    height, width = grey.shape
    target[:] = 0
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            across = down = 0.0
            for step in range(-1, 2):
                weight = 2 - abs(step)
                across += weight * (grey[y + step, x + 1] - grey[y + step, x - 1])
                down += weight * (grey[y + 1, x + step] - grey[y - 1, x + step])
            for channel in range(3):
                target[y, x, channel] = min(int(math.sqrt(across * across + down * down)), 255)


def vignette(source: Image, target: Image, strength: float = 0.8) -> None:
    """Darkens the corners."""
    height, width, _ = source.shape
    progress(f"darkening the corners by {strength:.0%}")
    for y in range(height):
        for x in range(width):
            across, down = 2 * x / width - 1, 2 * y / height - 1
            kept = 1 - strength * (across * across + down * down) / 2
            for channel in range(3):
                target[y, x, channel] = to_srgb(kept * to_light(source[y, x, channel]))
