"""Ripples passing through a double slit, by finite differences."""

import argparse
import math
import os
import tempfile

import numpy as np

ap = argparse.ArgumentParser(description=__doc__)
ap.add_argument("--nx", type=int, default=120)
ap.add_argument("--ny", type=int, default=76)
ap.add_argument("--steps", type=int, default=400)
opts = ap.parse_args()

nx, ny = opts.nx, opts.ny
c = 1.0
dx = 0.1
dt = 0.05
courant2 = (c * dt / dx) ** 2
omega = 6.0

u = np.zeros((nx, ny))
u_old = np.zeros((nx, ny))
u_new = np.zeros((nx, ny))

# the barrier, with two gaps
wall = np.zeros((nx, ny), dtype=bool)
wall[nx // 3, :] = True
for centre in (ny // 2 - 10, ny // 2 + 10):
    wall[nx // 3, centre - 2 : centre + 3] = False

screen = np.zeros(ny)

for n in range(opts.steps):
    t = n * dt
    u[1, 1:-1] = math.sin(omega * t)

    for i in range(1, nx - 1):
        for j in range(1, ny - 1):
            if wall[i, j]:
                continue
            laplacian = u[i + 1, j] + u[i - 1, j] + u[i, j + 1] + u[i, j - 1] - 4 * u[i, j]
            u_new[i, j] = 0.999 * (2 * u[i, j] - u_old[i, j] + courant2 * laplacian)

    u_old, u, u_new = u, u_new, u_old
    screen += u[nx - 10] * u[nx - 10]

    if n % 50 == 0:
        print(f"t = {t:5.2f}  energy = {np.sum(u * u):12.6f}  peak = {np.abs(u).max():.6f}")

with tempfile.TemporaryDirectory() as folder:
    name = os.path.join(folder, "screen.csv")
    np.savetxt(name, np.column_stack([np.arange(ny) * dx, screen]), delimiter=",", header="y,intensity")
    y, intensity = np.loadtxt(name, delimiter=",", unpack=True)

print("bright fringes:")
for j in range(1, ny - 1):
    if intensity[j - 1] < intensity[j] > intensity[j + 1]:
        bar = "#" * int(40 * intensity[j] / intensity.max())
        print(f"  y = {y[j]:4.1f}  {intensity[j]:.12f}  {bar}")
print(np.round(intensity[::10], 3))
