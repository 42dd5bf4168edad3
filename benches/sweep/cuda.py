"""The `arrays` workloads for numba.cuda. Each function here takes the place of the `run` of the workload of its name.

Adjacent threads touch adjacent memory, sums stay in registers, and data stays on the device from step to step.
Operations keep the workload's order, but Numba may fuse a product and a sum, so the bits may differ.
"""

import math
from typing import Any

import numpy as np

# numba-cuda 0.30 names a function that NumPy 2.5 no longer has.
vars(np).setdefault("row_stack", np.vstack)

from numba import cuda, float64  # noqa: E402

TILE = 16


def line(n: int) -> tuple[int, int]:
    return math.ceil(n / 256), 256


def plane(rows: int, columns: int) -> tuple[tuple[int, int], tuple[int, int]]:
    return (math.ceil(columns / 32), math.ceil(rows / 8)), (32, 8)


def tiles(rows: int, columns: int) -> tuple[tuple[int, int], tuple[int, int]]:
    return (math.ceil(columns / TILE), math.ceil(rows / TILE)), (TILE, TILE)


def black_scholes(spot: Any, strike: Any, years: Any, rate: float, sigma: float, call: Any, put: Any) -> Any:
    d_call, d_put = cuda.device_array_like(call), cuda.device_array_like(put)
    price[line(len(spot))](*map(cuda.to_device, (spot, strike, years)), rate, sigma, d_call, d_put)
    return d_call.copy_to_host(call), d_put.copy_to_host(put)


@cuda.jit
def price(spot: Any, strike: Any, years: Any, rate: float, sigma: float, call: Any, put: Any) -> None:
    i = cuda.grid(1)
    if i < spot.size:
        s, k, t = spot[i], strike[i], years[i]
        spread = sigma * math.sqrt(t)
        d1 = (math.log(s / k) + (rate + 0.5 * sigma * sigma) * t) / spread
        discounted = k * math.exp(-rate * t)
        above = 0.5 * (1.0 + math.erf(d1 / math.sqrt(2.0)))
        below = 0.5 * (1.0 + math.erf((d1 - spread) / math.sqrt(2.0)))
        value = s * above - discounted * below
        call[i], put[i] = value, value - s + discounted


def conv2d(image: Any, kernel: Any, out: Any) -> Any:
    d_out = cuda.device_array_like(out)
    convolve[plane(*out.shape)](cuda.to_device(image), cuda.to_device(kernel), d_out)
    return d_out.copy_to_host(out)


@cuda.jit
def convolve(image: Any, kernel: Any, out: Any) -> None:
    x, y = cuda.grid(2)
    kh, kw = kernel.shape
    if y < out.shape[0] and x < out.shape[1]:
        total = 0.0
        for p in range(kh):
            for q in range(kw):
                total += image[y + p, x + q] * kernel[kh - 1 - p, kw - 1 - q]
        out[y, x] = total


def conway(board: Any, nxt: Any, generations: int) -> Any:
    old, new = cuda.to_device(board), cuda.device_array_like(nxt)
    for _ in range(generations):
        live[plane(*board.shape)](old, new)
        old, new = new, old
    return old.copy_to_host(board)


@cuda.jit
def live(board: Any, nxt: Any) -> None:
    j, i = cuda.grid(2)
    rows, cols = board.shape
    if i < rows and j < cols:
        up, down, left, right = (i - 1) % rows, (i + 1) % rows, (j - 1) % cols, (j + 1) % cols
        alive = board[up, left] + board[up, j] + board[up, right] + board[i, left] + board[i, right]
        alive += board[down, left] + board[down, j] + board[down, right]
        nxt[i, j] = 1 if alive == 3 or (alive == 2 and board[i, j] == 1) else 0


def fbcorr(images: Any, filters: Any, response: Any) -> Any:
    d_response = cuda.to_device(response)
    correlate[line(response.size)](cuda.to_device(images), cuda.to_device(filters), d_response)
    return d_response.copy_to_host(response)


@cuda.jit
def correlate(images: Any, filters: Any, response: Any) -> None:
    index = cuda.grid(1)
    _, n_filters, rows, cols = response.shape
    _, height, width, channels = filters.shape
    if index < response.size:
        c, r = index % cols, index // cols % rows
        f, n = index // (cols * rows) % n_filters, index // (cols * rows * n_filters)
        total = response[n, f, r, c]
        for dr in range(height):
            for dc in range(width):
                for ch in range(channels):
                    total += images[n, r + dr, c + dc, ch] * filters[f, dr, dc, ch]
        response[n, f, r, c] = total


def gemm(alpha: float, beta: float, a: Any, b: Any, c: Any) -> Any:
    d_c = cuda.to_device(c)
    multiply[tiles(*c.shape)](alpha, beta, cuda.to_device(a), cuda.to_device(b), d_c)
    return d_c.copy_to_host(c)


@cuda.jit
def multiply(alpha: float, beta: float, a: Any, b: Any, c: Any) -> None:
    a_tile = cuda.shared.array((TILE, TILE), float64)
    b_tile = cuda.shared.array((TILE, TILE), float64)
    j, i = cuda.grid(2)
    x, y, depth = cuda.threadIdx.x, cuda.threadIdx.y, a.shape[1]
    inside = i < c.shape[0] and j < c.shape[1]
    total = c[i, j] * beta if inside else 0.0
    for start in range(0, depth, TILE):
        a_tile[y, x] = alpha * a[i, start + x] if i < c.shape[0] and start + x < depth else 0.0
        b_tile[y, x] = b[start + y, j] if j < c.shape[1] and start + y < depth else 0.0
        cuda.syncthreads()
        for k in range(TILE):
            total += a_tile[y, k] * b_tile[k, x]
        cuda.syncthreads()
    if inside:
        c[i, j] = total


def gemver(alpha: float, beta: float, a: Any, u1: Any, v1: Any, u2: Any, v2: Any, *rest: Any) -> Any:
    w, x, y, z = rest
    d_a, d_w, d_x = map(cuda.to_device, (a, w, x))
    update[plane(*a.shape)](d_a, *map(cuda.to_device, (u1, v1, u2, v2)))
    down_columns[line(len(x))](beta, d_a, d_x, cuda.to_device(y), cuda.to_device(z))
    along_rows[math.ceil(len(x) / TILE), (TILE, TILE)](alpha, d_a, d_w, d_x)
    return d_a.copy_to_host(a), d_x.copy_to_host(x), d_w.copy_to_host(w)


@cuda.jit
def update(a: Any, u1: Any, v1: Any, u2: Any, v2: Any) -> None:
    j, i = cuda.grid(2)
    if i < a.shape[0] and j < a.shape[1]:
        a[i, j] = a[i, j] + u1[i] * v1[j] + u2[i] * v2[j]


@cuda.jit
def down_columns(beta: float, a: Any, x: Any, y: Any, z: Any) -> None:
    i = cuda.grid(1)
    if i < x.size:
        total = x[i]
        for j in range(x.size):
            total += beta * a[j, i] * y[j]
        x[i] = total + z[i]


@cuda.jit
def along_rows(alpha: float, a: Any, w: Any, x: Any) -> None:
    terms = cuda.shared.array((TILE, TILE), float64)
    column, row = cuda.threadIdx.x, cuda.threadIdx.y
    i = cuda.blockIdx.x * TILE + row
    total = w[i] if i < w.size else 0.0
    for start in range(0, x.size, TILE):
        j = start + column
        terms[row, column] = alpha * a[i, j] * x[j] if i < w.size and j < x.size else 0.0
        cuda.syncthreads()
        for k in range(TILE):
            total += terms[row, k]
        cuda.syncthreads()
    if i < w.size and column == 0:
        w[i] = total


def hilbert(h: Any) -> Any:
    d_h = cuda.device_array_like(h)
    fill[plane(*h.shape)](d_h)
    return d_h.copy_to_host(h)


@cuda.jit
def fill(h: Any) -> None:
    j, i = cuda.grid(2)
    if i < h.shape[0] and j < h.shape[1]:
        h[i, j] = 1.0 / (i + j + 1)


def jacobi2d(grid: Any, other: Any, steps: int) -> Any:
    old, new = cuda.to_device(grid), cuda.to_device(other)
    for _ in range(steps):
        relax[plane(*grid.shape)](old, new)
        old, new = new, old
    return old.copy_to_host(grid)


@cuda.jit
def relax(old: Any, new: Any) -> None:
    j, i = cuda.grid(2)
    if 0 < i < old.shape[0] - 1 and 0 < j < old.shape[1] - 1:
        new[i, j] = 0.2 * (old[i, j] + old[i, j - 1] + old[i, j + 1] + old[i - 1, j] + old[i + 1, j])


def mandelbrot(xmin: float, xmax: float, ymin: float, ymax: float, max_iter: int, counts: Any) -> Any:
    d_counts = cuda.device_array_like(counts)
    escape[plane(*counts.shape)](xmin, xmax, ymin, ymax, max_iter, d_counts)
    return d_counts.copy_to_host(counts)


@cuda.jit
def escape(xmin: float, xmax: float, ymin: float, ymax: float, max_iter: int, counts: Any) -> None:
    col, row = cuda.grid(2)
    height, width = counts.shape
    if row < height and col < width:
        ci, cr = ymin + (ymax - ymin) * row / height, xmin + (xmax - xmin) * col / width
        zr, zi, n = 0.0, 0.0, 0
        while n < max_iter and zr * zr + zi * zi <= 4.0:
            zr, zi = zr * zr - zi * zi + cr, 2.0 * zr * zi + ci
            n += 1
        counts[row, col] = n


def saxpy(x: Any, y: Any, repeats: int) -> Any:
    d_x, d_y = cuda.to_device(x), cuda.to_device(y)
    for r in range(repeats):
        scale_and_add[line(len(x))](np.float32(0.7 / (r + 1)), d_x, d_y)
    return d_y.copy_to_host(y)


@cuda.jit
def scale_and_add(alpha: Any, x: Any, y: Any) -> None:
    i = cuda.grid(1)
    if i < x.size:
        y[i] = alpha * x[i] + y[i]


def syr2k(alpha: float, beta: float, a: Any, b: Any, c: Any) -> Any:
    d_c = cuda.to_device(c)
    rank_update[tiles(*c.shape)](alpha, beta, cuda.to_device(a), cuda.to_device(b), d_c)
    return d_c.copy_to_host(c)


@cuda.jit
def rank_update(alpha: float, beta: float, a: Any, b: Any, c: Any) -> None:
    a_rows = cuda.shared.array((TILE, TILE), float64)
    b_rows = cuda.shared.array((TILE, TILE), float64)
    a_columns = cuda.shared.array((TILE, TILE), float64)
    b_columns = cuda.shared.array((TILE, TILE), float64)
    if cuda.blockIdx.x > cuda.blockIdx.y:
        return
    j, i = cuda.grid(2)
    x, y, other = cuda.threadIdx.x, cuda.threadIdx.y, cuda.blockIdx.x * TILE + cuda.threadIdx.y
    n, m = a.shape
    total = c[i, j] * beta if j <= i < n else 0.0
    for start in range(0, m, TILE):
        k = start + x
        a_rows[y, x] = a[i, k] if i < n and k < m else 0.0
        b_rows[y, x] = b[i, k] if i < n and k < m else 0.0
        a_columns[x, y] = a[other, k] * alpha if other < n and k < m else 0.0
        b_columns[x, y] = b[other, k] * alpha if other < n and k < m else 0.0
        cuda.syncthreads()
        for step in range(TILE):
            total += a_columns[step, x] * b_rows[y, step] + b_columns[step, x] * a_rows[y, step]
        cuda.syncthreads()
    if j <= i < n:
        c[i, j] = total


def vector_add(a: Any, b: Any, c: Any, repeats: int) -> Any:
    d_a, d_b, d_c = cuda.to_device(a), cuda.to_device(b), cuda.device_array_like(c)
    for _ in range(repeats):
        add[line(len(a))](d_a, d_b, d_c)
        d_a, d_c = d_c, d_a
    return d_a.copy_to_host(a)


@cuda.jit
def add(a: Any, b: Any, c: Any) -> None:
    i = cuda.grid(1)
    if i < a.size:
        c[i] = a[i] + b[i]
