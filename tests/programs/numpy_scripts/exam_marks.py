"""Descriptive statistics of a table of marks, some of which are missing."""
import io

import numpy as np

rng = np.random.default_rng(2024)
ability = rng.normal(62, 12, size=(40, 1))
marks = np.clip(ability + rng.normal(0, 8, (40, 3)), 0, 100).round(1)
marks[rng.random(marks.shape) < 0.06] = np.nan

text = io.StringIO()
np.savetxt(text, marks, fmt="%.1f", delimiter=",", header="algebra,physics,latin")
marks = np.genfromtxt(io.StringIO(text.getvalue()), delimiter=",")

print("missing:", np.argwhere(np.isnan(marks)).tolist())
print("mean", np.nanmean(marks, axis=0), "sd", np.nanstd(marks, axis=0, ddof=1))
print(np.nanpercentile(marks, [25, 50, 75], axis=0))
complete = marks[~np.isnan(marks).any(axis=1)]
print(np.round(np.corrcoef(complete, rowvar=False), 3))
overall = np.average(complete, axis=1, weights=[3, 2, 1])
counts, edges = np.histogram(overall, bins="auto")
for low, high, count in zip(edges, edges[1:], counts):
    print(f"{low:5.1f} to {high:5.1f} {'*' * count}")
grades = np.digitize(overall, [40, 55, 70])
print({"FCBA"[grade]: int(count) for grade, count in enumerate(np.bincount(grades))})
print("best:", np.argsort(-overall)[:3], repr(overall.max()))
slope, intercept = np.polyfit(complete[:, 0], complete[:, 1], 1)
print(f"physics = {slope:.4f} * algebra + {intercept:.4f}")
means = rng.choice(overall, (500, len(overall))).mean(axis=1)
print("95% interval:", np.quantile(means, [0.025, 0.975]))
