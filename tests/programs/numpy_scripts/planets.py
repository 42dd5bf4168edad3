"""A few bodies under gravity, by leapfrog steps."""
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt


@dataclass
class System:
    mass: npt.NDArray[np.float64]
    position: np.ndarray
    velocity: np.ndarray

    def acceleration(self) -> np.ndarray:
        gap = self.position[np.newaxis, :, :] - self.position[:, np.newaxis, :]
        distance = np.linalg.norm(gap, axis=-1)
        np.fill_diagonal(distance, np.inf)
        return np.einsum("j,ijk->ik", self.mass, gap / distance[..., None] ** 3)

    def energy(self) -> float:
        i, j = np.triu_indices(len(self.mass), k=1)
        distance = np.sqrt(((self.position[i] - self.position[j]) ** 2).sum(1))
        kinetic = 0.5 * np.sum(self.mass * np.sum(self.velocity**2, axis=1))
        return kinetic - np.sum(self.mass[i] * self.mass[j] / distance)


radius = np.array([1.0, 1.6, 2.9])
phase = np.deg2rad([0, 120, 250])
outward = np.c_[np.cos(phase), np.sin(phase), np.zeros(3)]
system = System(
    np.r_[1.0, 1e-3 * np.ones(3)],
    np.vstack([np.zeros(3), radius[:, None] * outward]),
    np.vstack([np.zeros(3), np.cross([0, 0, 1], outward) / np.sqrt(radius)[:, None]]),
)
before, dt, track = system.energy(), 0.02, []
for _ in range(600):
    system.velocity += 0.5 * dt * system.acceleration()
    system.position += dt * system.velocity
    system.velocity += 0.5 * dt * system.acceleration()
    track.append(system.position[1:] - system.position[0])
track = np.stack(track)
turns = np.unwrap(np.arctan2(track[..., 1], track[..., 0]), axis=0)
with np.printoptions(precision=4, suppress=True):
    print(system.position)
    print("periods", 2 * np.pi * dt / np.diff(turns, axis=0).mean(axis=0))
print(f"energy {before:.6e}, kept: {np.isclose(system.energy(), before, rtol=1e-4)}")
