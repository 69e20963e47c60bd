"""The hierarchical regression of `src/hierarchy.rs` in PyMC, sampled by nutpie on two cores.

    python hierarchy.py DATA.json

Compilation is not timed.
"""

import json
import sys
import time
from pathlib import Path
from statistics import median

import arviz as az
import numpy as np
import nutpie
import pymc as pm


def main() -> None:
    data = {name: np.array(values) for name, values in json.loads(Path(sys.argv[1]).read_text()).items()}
    with pm.Model() as model:
        mu, beta = pm.Normal("mu", 0, 5), pm.Normal("beta", 0, 5)
        tau, sigma = pm.HalfNormal("tau", 1), pm.HalfNormal("sigma", 1)
        z = pm.Normal("z", shape=int(data["group"].max()) + 1)
        pm.Normal("y", mu + tau * z[data["group"]] + beta * data["x"], sigma, observed=data["y"])
    compiled = nutpie.compile_pymc_model(model)
    rates = []
    for seed in range(1, 6):
        began = time.perf_counter()
        trace = nutpie.sample(compiled, draws=1000, chains=4, cores=2, seed=seed, progress_bar=False)
        seconds = time.perf_counter() - began
        sizes = az.ess(trace.posterior.to_dataset()[["mu", "beta", "tau", "sigma", "z"]])
        ess = min(float(size.min()) for size in sizes.data_vars.values())
        print(f"seed {seed}: {seconds:.2f} s, smallest bulk ESS {ess:.0f}")
        rates.append(ess / seconds)
    print(f"median ESS per second: {median(rates):.0f}")


if __name__ == "__main__":
    main()
