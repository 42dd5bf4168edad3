"""Flow past a cylinder in a periodic channel, by the D2Q9 lattice Boltzmann method."""

import zlib

import numpy as np

SIZES = {"small": (40, 20, 6), "large": (200, 80, 50)}

CX = np.array([0, 1, 0, -1, 0, 1, -1, -1, 1])
CY = np.array([0, 0, 1, 0, -1, 1, 1, -1, -1])
W = np.array([4 / 9] + [1 / 9] * 4 + [1 / 36] * 4)
OPPOSITE = np.array([0, 3, 4, 1, 2, 7, 8, 5, 6])


def setup(size):
    nx, ny, steps = size
    x, y = np.meshgrid(np.arange(nx), np.arange(ny), indexing="ij")
    solid = (x - nx // 4) ** 2 + (y - ny // 2) ** 2 < (ny // 8) ** 2
    solid[:, 0] = solid[:, -1] = True
    f = np.ones((nx, ny, 1)) * W * (1 + 3 * 0.08 * CX)
    return f, f.copy(), solid, 0.6, steps


def collide_and_stream(f, f_new, solid, omega):
    nx, ny, _ = f.shape
    for x in range(nx):
        for y in range(ny):
            if solid[x, y]:
                continue
            rho = 0.0
            ux = 0.0
            uy = 0.0
            for q in range(9):
                rho += f[x, y, q]
                ux += CX[q] * f[x, y, q]
                uy += CY[q] * f[x, y, q]
            ux /= rho
            uy /= rho
            usq = ux * ux + uy * uy
            for q in range(9):
                cu = CX[q] * ux + CY[q] * uy
                feq = W[q] * rho * (1 + 3 * cu + 4.5 * cu * cu - 1.5 * usq)
                post = f[x, y, q] - omega * (f[x, y, q] - feq)
                xn = (x + CX[q]) % nx
                yn = y + CY[q]
                if solid[xn, yn]:
                    f_new[x, y, OPPOSITE[q]] = post  # bounce back
                else:
                    f_new[xn, yn, q] = post


def run(f, f_new, solid, tau, steps):
    for _ in range(steps):
        collide_and_stream(f, f_new, solid, 1.0 / tau)
        f, f_new = f_new, f
    return f


def digest(result):
    return f"{zlib.crc32(result.tobytes()):08x}"
