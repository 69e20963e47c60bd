"""Fit and predict with scikit-learn, on the data that the `kriging` program saved.

python kriging.py DATA.json
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel


def main() -> None:
    data = {name: np.array(values) for name, values in json.loads(Path(sys.argv[1]).read_text()).items()}
    began = time.perf_counter()
    fit = GaussianProcessRegressor(ConstantKernel() * Matern(nu=2.5) + WhiteKernel()).fit(data["sites"], data["values"])
    fitted = time.perf_counter() - began
    fit.predict(data["places"], return_std=True)
    seconds, height = time.perf_counter() - began, fit.log_marginal_likelihood_value_
    print(f"scikit-learn: {seconds:.2f} s, of which the fit {fitted:.2f} s; log likelihood {height:.7f}")


if __name__ == "__main__":
    main()
