"""Relax the temperature of a metal plate with a hot edge and save it as CSV."""

import argparse
import csv
import os
import tempfile

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--size", type=int, default=160, help="grid points per side")
parser.add_argument("--steps", type=int, default=400)
parser.add_argument("--alpha", type=float, default=0.24, help="diffusion number, at most 0.25")
parser.add_argument("--every", type=int, default=100, help="steps between progress lines")
args = parser.parse_args()

N = args.size
HOT = 100.0
COLD = 20

T = [[COLD] * N for _ in range(N)]
for j in range(N):
    T[0][j] = HOT

# a heater in the middle of the plate
heater = (N // 2, N // 3)

print(f"Plate {N}x{N}, alpha={args.alpha}, {args.steps} steps")

for step in range(1, args.steps + 1):
    new = [row[:] for row in T]
    biggest = 0
    for i in range(1, N - 1):
        for j in range(1, N - 1):
            change = args.alpha * (T[i + 1][j] + T[i - 1][j] + T[i][j + 1] + T[i][j - 1] - 4 * T[i][j])
            new[i][j] = T[i][j] + change
            if abs(change) > biggest:
                biggest = abs(change)
    new[heater[0]][heater[1]] += 5
    T = new

    if step % args.every == 0:
        mean = sum(map(sum, T)) / N**2
        print(f"step {step:5d}  mean {mean:8.4f}  largest change {biggest:.3e}")
    if biggest < 1e-6:
        print("converged")
        break

with tempfile.TemporaryDirectory() as folder:
    path = os.path.join(folder, "plate.csv")
    with open(path, "w", newline="") as f:
        csv.writer(f).writerows(T)
    print(f"wrote {os.path.basename(path)} ({os.path.getsize(path):,} bytes)")

    with open(path, newline="") as f:
        saved = [[float(cell) for cell in row] for row in csv.reader(f)]

print("saved copy matches:", saved == T)
for i in range(0, N, max(1, N // 8)):
    print(f"row {i:3d}: {saved[i][N // 3]!r}")
