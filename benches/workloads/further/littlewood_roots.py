"""Roots of all monic polynomials of one degree with coefficients of 1 or -1, by the Durand-Kerner method."""

SIZES = {"small": 9, "large": 11}


def setup(degree):
    polynomials = [[1.0] + [-1.0 if bits >> k & 1 else 1.0 for k in range(degree)] for bits in range(2**degree)]
    return (polynomials,)


def horner(coeffs, z):
    value = 0j
    for c in coeffs:
        value = value * z + c
    return value


def durand_kerner(coeffs, tol=1e-10, max_iter=200):
    roots = [1 + 0j]
    while len(roots) < len(coeffs) - 1:
        roots.append(roots[-1] * (0.4 + 0.9j))
    for _ in range(max_iter):
        largest = 0.0
        for i, z in enumerate(roots):
            denominator = 1 + 0j
            for j, other in enumerate(roots):
                if j != i:
                    denominator *= z - other
            step = horner(coeffs, z) / denominator
            roots[i] = z - step
            largest = max(largest, abs(step))
        if largest < tol:
            break
    return roots


def run(polynomials):
    return [durand_kerner(p) for p in polynomials]


def digest(result):
    roots = [complex(z) for row in result for z in row]
    real = sum(abs(z.imag) < 1e-4 for z in roots)
    return f"{real} {sum(abs(z) for z in roots):.7e} {sum(abs(z.imag) for z in roots):.7e}"
