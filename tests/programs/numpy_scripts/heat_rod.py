"""Heat in a rod: explicit steps, Crank-Nicolson and the exact Fourier mode."""
import numpy as np

n, alpha, steps = 41, 0.01, 400
x, dx = np.linspace(0.0, 1.0, n, retstep=True)
dt = 0.4 * dx**2 / alpha
r = alpha * dt / dx**2
start = np.sin(np.pi * x)

u = start.copy()
for _ in range(steps):
    u[1:-1] += r * (u[2:] - 2 * u[1:-1] + u[:-2])

laplacian = np.diag(np.full(n - 2, -2.0)) + np.eye(n - 2, k=1) + np.eye(n - 2, k=-1)
step = np.linalg.solve(np.identity(n - 2) - r / 2 * laplacian, np.identity(n - 2) + r / 2 * laplacian)
v = np.pad(np.linalg.matrix_power(step, steps) @ start[1:-1], 1)

exact = start * np.exp(-alpha * np.pi**2 * dt * steps)
np.set_printoptions(precision=5, suppress=True)
print(np.column_stack([x, u, v, exact])[::8])
for name, got in {"explicit": u, "implicit": v}.items():
    print(f"{name:>10}: error {np.max(np.abs(got - exact)):.3e}, heat {np.trapezoid(got, x):.8f}")
print("flux at the ends:", -alpha * np.gradient(u, dx, edge_order=2)[[0, -1]] * 1e3)
print("symmetric:", np.allclose(u, u[::-1]))
