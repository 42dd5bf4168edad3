import warnings

import numpy as np
from scipy import integrate, linalg, optimize, sparse, special, stats


def slope(t, y):
    pull = 0.0
    for k in range(1, 3000):
        pull += 1.0 / (k * k)
    return [y[1], -pull * y[0]]


solution = integrate.solve_ivp(slope, (0, 5), [1.0, 0.0], rtol=1e-8)
print(solution.success, solution.nfev, solution.y[:, -1].tolist())

calls = []
best = optimize.minimize(lambda x, log: log.append(1) or (x[0] - 1) ** 2 + (x[1] + 2) ** 2, np.zeros(2), args=(calls,))
print(best.x.tolist(), len(calls) == best.nfev)
xs = np.arange(5.0)
print(optimize.curve_fit(lambda x, a, b: a * x + b, xs, 2 * xs + 1)[0].round(6))
print(np.ones(3) @ sparse.eye(3, format="csr"), special.gamma(5))

mine = KeyError("mine")


def fail(x):
    raise mine


try:
    integrate.quad(fail, 0, 1)
except KeyError as error:
    print(error is mine)
try:
    linalg.inv(np.zeros((2, 2)))
except np.linalg.LinAlgError as error:
    print(error)
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    integrate.quad(lambda x: 1 / x, 0, 1, limit=2)
print([warning.category is integrate.IntegrationWarning for warning in caught])

np.random.seed(7)
print(np.random.rand(), stats.norm.rvs(size=3).tolist(), np.random.randn(), stats.uniform.rvs())

masked = np.ma.masked_greater(xs, 2)
print(masked, np.sum(masked), np.datetime64("2020-02-28") + np.timedelta64(2, "D"), hasattr(np, "no_such_name"))
