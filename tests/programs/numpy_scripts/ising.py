"""The Ising model by Metropolis sweeps, one spin at a time and then by checkerboard."""
import numpy as np

np.random.seed(7)
L = 12
spins = np.random.choice([-1, 1], size=(L, L))


def energy(s):
    return -np.sum(s * (np.roll(s, 1, axis=0) + np.roll(s, 1, axis=1)))


def sweep(s, beta):
    for _ in range(s.size):
        i, j = np.random.randint(0, L, 2)
        cost = 2 * s[i, j] * (s[(i + 1) % L, j] + s[i - 1, j] + s[i, (j + 1) % L] + s[i, j - 1])
        if cost <= 0 or np.random.rand() < np.exp(-beta * cost):
            s[i, j] *= -1


for T in np.arange(3.5, 1.4, -1.0):
    samples = []
    for _ in range(20):
        sweep(spins, 1 / T)
        samples.append((energy(spins) / L**2, abs(spins.mean())))
    e, m = np.array(samples[5:]).T
    print(f"T={T:.1f} E={e.mean():+.4f} +- {e.std(ddof=1) / np.sqrt(len(e)):.4f} |M|={np.median(m):.4f}")

rng = np.random.default_rng(1)
black = np.indices((L, L)).sum(axis=0) % 2 == 0
for _ in range(30):
    for colour in (black, ~black):
        field = sum(np.roll(spins, shift, axis) for shift in (1, -1) for axis in (0, 1))
        spins[colour & (rng.random((L, L)) < np.exp(-2 * spins * field / 2.4))] *= -1
print("\n".join("".join(".#"[int(s > 0)] for s in row) for row in spins[:4]))
print(dict(zip(*np.unique(spins, return_counts=True))))
