"""Remove salt-and-pepper noise from a grey image with an adaptive median filter."""

import random
import zlib

SIZES = {"small": (300, 380), "large": (600, 800)}


def setup(size):
    height, width = size
    rng = random.Random(5)

    def pixel(x, y):
        u = rng.random()
        if u < 0.3:
            return 0 if u < 0.15 else 255
        return 40 + (x // 24 + y // 24) % 2 * 90 + (x + 2 * y) // 8 % 60 + rng.randrange(12)

    return [[pixel(x, y) for x in range(width)] for y in range(height)], 3


def neighbourhood(image, x, y, radius):
    height, width = len(image), len(image[0])
    return [
        image[j][i]
        for j in range(max(0, y - radius), min(height, y + radius + 1))
        for i in range(max(0, x - radius), min(width, x + radius + 1))
    ]


def filter_pixel(image, x, y, max_radius):
    """Grow the window until its median is not an impulse, as in Gonzalez and Woods."""
    for radius in range(1, max_radius + 1):
        values = sorted(neighbourhood(image, x, y, radius))
        lowest, median, highest = values[0], values[len(values) // 2], values[-1]
        if lowest < median < highest:
            return image[y][x] if lowest < image[y][x] < highest else median
    return median


def run(image, max_radius):
    output = []
    for y in range(len(image)):
        row = []
        for x in range(len(image[y])):
            row.append(filter_pixel(image, x, y, max_radius))
        output.append(row)
    return output


def digest(result):
    return f"{zlib.crc32(bytes(int(v) for row in result for v in row)):08x}"
