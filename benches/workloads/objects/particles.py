"""Particles as dataclasses, pulled by attractors and bouncing inside a box."""

import math
import zlib
from array import array
from dataclasses import dataclass, field

SIZES = {"small": (1000, 130), "large": (10_000, 360)}


@dataclass(frozen=True)
class Attractor:
    x: float
    y: float
    strength: float


@dataclass
class Particle:
    x: float
    y: float
    vx: float = 0.0
    vy: float = 0.0
    mass: float = 1.0
    bounces: int = 0

    @property
    def kinetic_energy(self):
        return 0.5 * self.mass * (self.vx**2 + self.vy**2)

    def push(self, fx, fy, dt):
        self.vx += fx / self.mass * dt
        self.vy += fy / self.mass * dt

    def move(self, dt, side):
        self.x += self.vx * dt
        self.y += self.vy * dt
        if not 0 <= self.x <= side:
            self.x = min(max(self.x, 0.0), side)
            self.vx *= -0.9
            self.bounces += 1
        if not 0 <= self.y <= side:
            self.y = min(max(self.y, 0.0), side)
            self.vy *= -0.9
            self.bounces += 1


@dataclass
class World:
    side: float
    particles: list = field(default_factory=list)
    attractors: list = field(default_factory=list)

    def step(self, dt):
        for p in self.particles:
            for a in self.attractors:
                dx, dy = a.x - p.x, a.y - p.y
                r = math.sqrt(dx * dx + dy * dy + 0.1)
                f = a.strength * p.mass / r**3
                p.push(f * dx, f * dy, dt)
            p.move(dt, self.side)


def setup(size):
    n, steps = size
    world = World(side=10.0, attractors=[Attractor(3.0, 3.0, 4.0), Attractor(7.0, 4.0, 6.0), Attractor(5.0, 8.0, 3.0)])
    for i in range(n):
        world.particles.append(
            Particle(i * 0.618 % 10, i * 0.377 % 10, vx=3 * math.sin(i), vy=3 * math.cos(i), mass=1.0 + i % 4)
        )
    return world, steps


def run(world, steps):
    energies = []
    for step in range(steps):
        world.step(0.02)
        if step % 10 == 0:
            energies.append(sum(p.kinetic_energy for p in world.particles))
    return world.particles, energies


def digest(result):
    particles, energies = result
    values = [v for p in particles for v in (p.x, p.y, p.vx, p.vy, p.mass, p.bounces)]
    return f"{zlib.crc32(array('d', values + energies).tobytes()):08x}"
