"""Tabulate the special functions with 40-digit arithmetic, for the accuracy tests.

python reference_values.py > ../tests/data/reference_values.json
"""

import json
from itertools import product
from typing import Any

import mpmath as mp

mp.mp.dps = 40


def normal_log_cdf(x: Any) -> Any:
    return mp.log(mp.ncdf(x)) if x < 0 else mp.log1p(-mp.ncdf(-x))


def student_log_density(x: Any, nu: Any) -> Any:
    with mp.workdps(90):
        constant = mp.loggamma((nu + 1) / 2) - mp.loggamma(nu / 2) - mp.log(nu * mp.pi) / 2
        return constant - (nu + 1) / 2 * mp.log1p(x * x / nu)


def student_log_cdf(x: Any, nu: Any) -> Any:
    tail = mp.betainc(nu / 2, 0.5, 0, nu / (nu + x * x), regularized=True) / 2
    return mp.log(tail) if x < 0 else mp.log1p(-tail)


def student_row(x: Any, nu: Any) -> list[Any]:
    return [x, nu, student_log_cdf(x, nu), mp.diff(lambda n: student_log_cdf(x, n), nu)]


def orthant(h: Any, k: Any, rho: Any) -> Any:
    def slope(angle: Any) -> Any:
        return mp.exp(-(h * h + k * k - 2 * h * k * mp.sin(angle)) / (2 * mp.cos(angle) ** 2))

    return mp.ncdf(-h) * mp.ncdf(-k) + mp.quad(slope, mp.linspace(0, mp.asin(rho), 5)) / (2 * mp.pi)


def exact(*values: float) -> list[Any]:
    return [mp.mpf(value) for value in values]


def main() -> None:
    # Multiples of 1/64 are exact in single precision too.
    line = exact(*(i / 64 for i in range(-2390, 560, 13)))
    far = exact(-1e150, -1e6, -300.0, -50.0, 12.0, 30.0)
    positive = exact(*(10 ** (i / 7) for i in range(-40, 50)), 1e-300, 1.4616, 2.0, 9.999, 1e300)
    points = exact(-1e6, -30, -4, -1, -0.05, -1e-4, 0, 0.3, 2.5, 9)
    limits = exact(-6.5, -1.2, 0, 0.01, 2.0, 5.0)
    rhos = exact(-0.9999, -0.6, 0, 0.3, 0.93, 0.999999)
    tables = {
        "normal_cdf": [[x, mp.ncdf(x)] for x in line],
        "normal_log_cdf": [[x, normal_log_cdf(x)] for x in line[::3] + far],
        "ln_gamma": [[x, mp.loggamma(x)] for x in positive],
        "digamma": [[x, mp.digamma(x)] for x in positive],
        "student_log_density": [
            [x, nu, student_log_density(x, nu)] for x, nu in product(points[::2], exact(0.1, 1, 4, 39, 41, 1e6, 1e30))
        ],
        "student_log_cdf": [student_row(x, nu) for x, nu in product(points, exact(0.2, 1, 3.5, 30, 400))],
        "orthant": [[h, k, r, orthant(h, k, r)] for h, k, r in product(limits, limits, rhos) if h <= k],
    }
    rounded = {name: [[float(v) for v in row] for row in rows] for name, rows in tables.items()}
    print(json.dumps({"made_with": f"mpmath {mp.__version__}"} | rounded, separators=(",", ":")))


if __name__ == "__main__":
    main()
