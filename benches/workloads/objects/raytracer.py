"""Ray trace reflective spheres over a chequered floor, using a Vec class with operators."""

import math
import zlib
from array import array

SIZES = {"small": (120, 90), "large": (620, 465)}


class Vec:
    def __init__(self, x, y, z):
        self.x = x
        self.y = y
        self.z = z

    def __add__(self, other):
        return Vec(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other):
        return Vec(self.x - other.x, self.y - other.y, self.z - other.z)

    def __mul__(self, other):
        if isinstance(other, Vec):
            return Vec(self.x * other.x, self.y * other.y, self.z * other.z)
        return Vec(self.x * other, self.y * other, self.z * other)

    __rmul__ = __mul__

    def __truediv__(self, k):
        return Vec(self.x / k, self.y / k, self.z / k)

    def __abs__(self):
        return math.sqrt(self.dot(self))

    def dot(self, other):
        return self.x * other.x + self.y * other.y + self.z * other.z

    def unit(self):
        return self / abs(self)


class Sphere:
    def __init__(self, centre, radius, colour, mirror=0.4):
        self.centre = centre
        self.radius = radius
        self.colour = colour
        self.mirror = mirror

    def hit(self, origin, direction):
        offset = self.centre - origin
        b = offset.dot(direction)
        discriminant = b * b - offset.dot(offset) + self.radius**2
        if discriminant < 0:
            return None
        t = b - math.sqrt(discriminant)
        return t if t > 1e-6 else None

    def normal_at(self, point):
        return (point - self.centre).unit()

    def colour_at(self, point):
        return self.colour


class Floor:
    mirror = 0.2

    def hit(self, origin, direction):
        if direction.y > -1e-9:
            return None
        t = -origin.y / direction.y
        return t if t > 1e-6 else None

    def normal_at(self, point):
        return Vec(0, 1, 0)

    def colour_at(self, point):
        if (math.floor(point.x) + math.floor(point.z)) % 2:
            return Vec(0.9, 0.9, 0.9)
        return Vec(0.2, 0.2, 0.25)


def setup(size):
    width, height = size
    scene = [Floor()]
    for i in range(7):
        centre = Vec(1.3 * (i - 3), 0.6, 4.0 + i * 5 % 3)
        scene.append(Sphere(centre, 0.6, Vec(0.2 + 0.1 * i, 0.9 - 0.1 * i, 0.3 * (i % 3))))
    return scene, Vec(-0.5, 1.0, -0.6).unit(), width, height


def trace(scene, sun, origin, direction, depth=0):
    nearest, distance = None, math.inf
    for shape in scene:
        t = shape.hit(origin, direction)
        if t is not None and t < distance:
            nearest, distance = shape, t
    if nearest is None:
        return Vec(0.5, 0.7, 1.0) * (1.0 - 0.5 * direction.y)

    point = origin + distance * direction
    normal = nearest.normal_at(point)
    light = Vec(0.1, 0.1, 0.12)
    if not any(shape.hit(point, sun) for shape in scene):
        light += Vec(1.0, 0.95, 0.9) * max(0.0, normal.dot(sun))
    colour = nearest.colour_at(point) * light
    if depth < 3:
        bounce = direction - 2 * direction.dot(normal) * normal
        colour += nearest.mirror * trace(scene, sun, point, bounce, depth + 1)
    return colour


def run(scene, sun, width, height):
    eye = Vec(0.0, 1.5, -1.0)
    image = []
    for y in range(height):
        row = []
        for x in range(width):
            direction = Vec((x - width / 2) / height, (height / 2 - y) / height - 0.2, 1.0).unit()
            row.append(trace(scene, sun, eye, direction))
        image.append(row)
    return image


def digest(result):
    crc = 0
    for row in result:
        crc = zlib.crc32(array("d", [c for p in row for c in (p.x, p.y, p.z)]).tobytes(), crc)
    return f"{crc:08x}"
