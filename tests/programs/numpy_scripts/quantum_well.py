"""The harmonic oscillator's levels by finite differences, and a wave packet by split steps."""
# ruff: noqa: F403, F405
from numpy import *

N = 128
x = linspace(-8, 8, N, endpoint=False)
dx = x[1] - x[0]
V = 0.5 * x**2
H = diag(1 / dx**2 + V) - (diag(ones(N - 1), 1) + diag(ones(N - 1), -1)) / (2 * dx**2)
levels, states = linalg.eigh(H)
print("levels", around(levels[:5], 4))
print("orthonormal", allclose(states.T @ states, eye(N)))

psi = exp(-((x - 2) ** 2) / 2).astype(complex)
psi /= sqrt(sum(abs(psi) ** 2) * dx)
k = 2 * pi * fft.fftfreq(N, d=dx)
dt = pi / 200
for step in range(201):
    if step % 50 == 0:
        density = real(conj(psi) * psi)
        centre = round(dot(x, density) * dx, 3) + 0
        print(f"t = {step * dt:.3f}  <x> = {centre:+.3f}  norm = {sum(density) * dx:.10f}")
    psi = exp(-0.5j * V * dt) * fft.ifft(exp(-0.5j * k**2 * dt) * fft.fft(exp(-0.5j * V * dt) * psi))
print("peak at", x[argmax(abs(psi))])
