"""Reconstruct a CT slice from its sinogram by filtered back-projection."""

import math
import zlib

import numpy as np

SIZES = {"small": (56, 40), "large": (256, 180)}

# Centre, radius and density of the discs that make up the phantom.
DISCS = [(0.0, 0.0, 0.85, 1.0), (0.0, 0.0, 0.78, -0.7), (0.3, 0.1, 0.2, 0.3), (-0.25, -0.3, 0.12, 0.5)]


def setup(size):
    n, n_angles = size
    theta = np.array([math.pi * a / n_angles for a in range(n_angles)])
    s = np.linspace(-1.0, 1.0, n)
    sinogram = np.zeros((n_angles, n))
    for a, angle in enumerate(theta):
        for x0, y0, radius, density in DISCS:
            offset = s - x0 * math.cos(angle) - y0 * math.sin(angle)
            sinogram[a] += 2 * density * np.sqrt(np.maximum(radius * radius - offset * offset, 0.0))
    return sinogram, theta


def ramp_filter(sinogram):
    """Convolve each projection with the Ram-Lak kernel."""
    n_angles, n_det = sinogram.shape
    filtered = np.zeros((n_angles, n_det))
    for a in range(n_angles):
        for i in range(n_det):
            acc = 0.25 * sinogram[a, i]
            # The kernel vanishes at the other even offsets.
            for k in range((i + 1) % 2, n_det, 2):
                acc -= sinogram[a, k] / (math.pi * math.pi * (i - k) ** 2)
            filtered[a, i] = acc
    return filtered


def back_project(filtered, theta):
    n_angles, n = filtered.shape
    centre = (n - 1) / 2
    image = np.zeros((n, n))
    for a in range(n_angles):
        c = math.cos(theta[a])
        s = math.sin(theta[a])
        for row in range(n):
            for col in range(n):
                t = (col - centre) * c + (row - centre) * s + centre
                k = int(math.floor(t))
                if 0 <= k < n - 1:
                    w = t - k
                    image[row, col] += ((1 - w) * filtered[a, k] + w * filtered[a, k + 1]) * math.pi / n_angles
    return image


def run(sinogram, theta):
    return back_project(ramp_filter(sinogram), theta)


def digest(result):
    return f"{zlib.crc32(result.tobytes()):08x}"
