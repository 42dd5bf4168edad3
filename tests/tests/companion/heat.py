import hashlib
import io

import matplotlib.pyplot as plt
import numpy as np

n = 160
old, new = np.zeros((n, n)), np.zeros((n, n))
old[40:70, 50:120] = 100.0
for _ in range(60):
    for i in range(1, n - 1):
        for j in range(1, n - 1):
            new[i, j] = old[i, j] + 0.2 * (
                old[i - 1, j] + old[i + 1, j] + old[i, j - 1] + old[i, j + 1] - 4 * old[i, j]
            )
    old, new = new, old

figure, (left, right) = plt.subplots(1, 2, figsize=(8, 3))
figure.colorbar(left.imshow(old, cmap="inferno"), ax=left)
(line,) = right.plot(old[55], label="row 55")
right.legend()
plt.savefig("heat.png")
pixels = plt.imread("heat.png")
print(line.get_label(), pixels.shape, len(np.unique(pixels)) > 200, hashlib.sha256(pixels.tobytes()).hexdigest())

raw = io.BytesIO()
plt.savefig(raw, format="raw")
print(hashlib.sha256(raw.getvalue()).hexdigest(), np.asarray(figure.canvas.buffer_rgba()).shape)
