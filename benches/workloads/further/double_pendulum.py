"""How long a double pendulum takes to flip over, for a grid of starting angles, by fourth-order Runge-Kutta."""

import zlib
from array import array
from math import cos, pi, sin

SIZES = {"small": (10, 400), "large": (24, 600)}

G = 9.81


def setup(size):
    n, max_steps = size
    angles = [-3.0 + 6.0 * (i + 0.5) / n for i in range(n)]
    return angles, 0.01, max_steps


def derivatives(state):
    """Equations of motion for equal masses on rods of unit length."""
    th1, th2, w1, w2 = state
    s, c = sin(th1 - th2), cos(th1 - th2)
    f1 = -w2 * w2 * s - 2 * G * sin(th1)
    f2 = w1 * w1 * s - G * sin(th2)
    det = 2 - c * c
    return w1, w2, (f1 - c * f2) / det, (2 * f2 - c * f1) / det


def rk4_step(f, y, h):
    k1 = f(y)
    k2 = f(tuple(yi + 0.5 * h * ki for yi, ki in zip(y, k1)))
    k3 = f(tuple(yi + 0.5 * h * ki for yi, ki in zip(y, k2)))
    k4 = f(tuple(yi + h * ki for yi, ki in zip(y, k3)))
    return tuple(yi + h / 6 * (a + 2 * b + 2 * c + d) for yi, a, b, c, d in zip(y, k1, k2, k3, k4))


def steps_to_flip(th1, th2, dt, max_steps):
    state = (th1, th2, 0.0, 0.0)
    steps = 0
    while steps < max_steps and abs(state[0]) <= pi and abs(state[1]) <= pi:
        state = rk4_step(derivatives, state, dt)
        steps += 1
    return steps


def run(angles, dt, max_steps):
    return [[steps_to_flip(th1, th2, dt, max_steps) for th2 in angles] for th1 in angles]


def digest(result):
    return f"{zlib.crc32(array('q', [steps for row in result for steps in row]).tobytes()):08x}"
