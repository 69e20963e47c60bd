"""Tabulate log densities and tails with SciPy, for the distributions' tests.

python densities.py > ../tests/data/densities.json
"""

import json

import numpy as np
import scipy
from scipy import stats

REAL, POSITIVE, UNIT, COUNTS = [-2.5, 0.3, 4.0], [0.2, 1.0, 4.0], [0.1, 0.5, 0.85], [0.0, 2.0, 7.0]
SHARES = [0.2, 0.5, 0.3]
COVARIANCE = [[2.0, 0.6, 0.1], [0.6, 1.0, -0.3], [0.1, -0.3, 0.5]]


def main() -> None:
    t = stats.t(3.5, 0.5, 1.5)
    tables = {
        "normal": (REAL, stats.norm(0.5, 1.5).logpdf(REAL)),
        "student_t": (REAL, t.logpdf(REAL)),
        "cauchy": (REAL, stats.cauchy(0.5, 1.5).logpdf(REAL)),
        "half_normal": (POSITIVE, stats.halfnorm(0, 1.5).logpdf(POSITIVE)),
        "half_cauchy": (POSITIVE, stats.halfcauchy(0, 1.5).logpdf(POSITIVE)),
        "half_student_t": (POSITIVE, stats.t(3.5, 0, 1.5).logpdf(POSITIVE) + np.log(2)),
        "log_normal": (POSITIVE, stats.lognorm(1.5, 0, np.exp(0.5)).logpdf(POSITIVE)),
        "exponential": (POSITIVE, stats.expon(0, 1 / 1.5).logpdf(POSITIVE)),
        "gamma": (POSITIVE, stats.gamma(3.5, 0, 1 / 1.5).logpdf(POSITIVE)),
        "inverse_gamma": (POSITIVE, stats.invgamma(3.5, 0, 1.5).logpdf(POSITIVE)),
        "beta": (UNIT, stats.beta(3.5, 1.5).logpdf(UNIT)),
        "uniform": (UNIT, stats.uniform(-0.5, 2).logpdf(UNIT)),
        "truncated_normal": (UNIT, stats.truncnorm(-1 / 1.5, 1 / 1.5, 0.5, 1.5).logpdf(UNIT)),
        "bernoulli": ([0.0, 1.0, 1.0], stats.bernoulli(0.3).logpmf([0, 1, 1])),
        "binomial": (COUNTS, stats.binom(7, 0.3).logpmf(COUNTS)),
        "poisson": (COUNTS, stats.poisson(1.5).logpmf(COUNTS)),
        "negative_binomial": (COUNTS, stats.nbinom(3.5, 3.5 / 5).logpmf(COUNTS)),
        "mixture": (REAL, np.log(0.3 * stats.norm(0.5, 1.5).pdf(REAL) + 0.7 * stats.gamma(3.5, 0, 1 / 1.5).pdf(REAL))),
        "censored_student_t": (REAL, [t.logcdf(-1), t.logpdf(0.3), t.logsf(3)]),
        "censored_exponential": (POSITIVE, [np.log(-np.expm1(-1.5 * 0.5)), np.log(1.5) - 1.5, -1.5 * 3]),
        "multivariate_normal": (REAL, [stats.multivariate_normal([0.5] * 3, COVARIANCE).logpdf(REAL)]),
        "dirichlet": (SHARES, [stats.dirichlet([3.5, 1.5, 0.5]).logpdf(SHARES)]),
        "zero_sum_normal": (
            [-1.0, 0.25, 0.75],
            [stats.multivariate_normal(None, 2.25 * (np.eye(3) - 1 / 3), allow_singular=True).logpdf([-1, 0.25, 0.75])],
        ),
    }
    rows = {name: [values, [float(x) for x in logs]] for name, (values, logs) in tables.items()}
    print(json.dumps({"made_with": f"SciPy {scipy.__version__}"} | rows))


if __name__ == "__main__":
    main()
