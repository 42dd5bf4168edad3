"""Numba port of further/lattice_boltzmann.py."""

import importlib.util
from pathlib import Path

from numba import njit, prange

_here = Path(__file__).resolve()
_spec = importlib.util.spec_from_file_location("plain", _here.parents[2] / _here.parent.name / _here.name)
plain = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(plain)

SIZES = plain.SIZES
setup = plain.setup
digest = plain.digest

CX, CY, W, OPPOSITE = plain.CX, plain.CY, plain.W, plain.OPPOSITE


@njit(parallel=True)
def collide_and_stream(f, f_new, solid, omega):
    nx, ny, _ = f.shape
    for x in prange(nx):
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


@njit
def run(f, f_new, solid, tau, steps):
    for _ in range(steps):
        collide_and_stream(f, f_new, solid, 1.0 / tau)
        f, f_new = f_new, f
    return f
