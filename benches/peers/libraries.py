"""The Python side of the `compare` program.

    python libraries.py FUNCTION ARRAY...

Each array is a file of raw doubles. It prints the function's speed and its answer. Preparing the
input and compiling are not timed.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import arviz as az
import numpy as np
import nutpie
import pymc as pm
import pyproj
from scipy import sparse, special
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

Report = tuple[float, float]


def timed(work: Callable[[], Any], answer: Callable[[Any], float]) -> Report:
    """The median seconds of five runs, or of as many as start within 20 seconds."""
    seconds: list[float] = []
    while len(seconds) < 5 and sum(seconds) < 20:
        began = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - began)
    return median(seconds), float(answer(result))


def hierarchy(group: Any, x: Any, y: Any) -> Report:
    """The model of `src/hierarchy.rs`. Its speed is the median ESS per second over five seeds."""
    with pm.Model() as model:
        mu, beta = pm.Normal("mu", 0, 5), pm.Normal("beta", 0, 5)
        tau, sigma = pm.HalfNormal("tau", 1), pm.HalfNormal("sigma", 1)
        z = pm.Normal("z", shape=int(group.max()) + 1)
        pm.Normal("y", mu + tau * z[group.astype(int)] + beta * x, sigma, observed=y)
    compiled = nutpie.compile_pymc_model(model)
    rates = []
    for seed in range(1, 6):
        began = time.perf_counter()
        trace = nutpie.sample(compiled, draws=1000, chains=4, cores=2, seed=seed, progress_bar=False)
        seconds = time.perf_counter() - began
        sizes = az.ess(trace.posterior.to_dataset()[["mu", "beta", "tau", "sigma", "z"]])
        rates.append(min(float(size.min()) for size in sizes.data_vars.values()) / seconds)
    return median(rates), float(trace.posterior["tau"].mean())


def summary(values: Any) -> Report:
    draws = az.from_dict({"posterior": {"x": values.reshape(4, 1000, -1)}})
    return timed(lambda: az.summary(draws, round_to="none"), lambda table: table["ess_bulk"].min())


def loo(values: Any) -> Report:
    table = values.reshape(4, 1000, -1)
    draws = az.from_dict({"posterior": {"x": table[..., 0]}, "log_likelihood": {"y": table}})
    return timed(lambda: az.loo(draws, reff=1.0, pointwise=True), lambda result: result.elpd)


def kernel(name: str, values: Any) -> Report:
    out = values.copy()
    return timed(lambda: getattr(special, name)(values, out=out), np.sum)


def dijkstra(edges: Any, sites: Any, nodes: Any) -> Report:
    (starts, ends, costs), sites = edges.reshape(-1, 3).T, sites.astype(int)
    # Listing both directions in advance is faster than asking for an undirected search.
    graph = sparse.csr_array((costs, (starts.astype(np.int32), ends.astype(np.int32))), shape=(int(nodes[0]),) * 2)
    graph = (graph + graph.T).tocsr()
    wanted = sites if len(sites) > 1 else slice(None)
    return timed(
        lambda: sparse.csgraph.dijkstra(graph, indices=sites),
        lambda table: np.nan_to_num(table[0, wanted], posinf=0).sum(),
    )


def project(source: int, target: int, points: Any) -> Report:
    transformer = pyproj.Transformer.from_crs(source, target, always_xy=True)
    x, y = points.reshape(-1, 2).T.copy()
    return timed(lambda: transformer.transform(x, y), np.sum)


def kriging(sites: Any, values: Any, places: Any) -> Report:
    def work() -> Any:
        fit = GaussianProcessRegressor(ConstantKernel() * Matern(nu=2.5) + WhiteKernel())
        fit.fit(sites.reshape(-1, 2), values).predict(places.reshape(-1, 2), return_std=True)
        return fit.log_marginal_likelihood_value_

    return timed(work, float)


FUNCTIONS: dict[str, Callable[..., Report]] = {
    "hierarchy": hierarchy,
    "summary": summary,
    "loo": loo,
    "dijkstra": dijkstra,
    "forward": partial(project, 4269, 5070),
    "inverse": partial(project, 5070, 4269),
    "kriging": kriging,
    **{name: partial(kernel, name) for name in ("ndtr", "log_ndtr", "ndtri", "gammaln")},
}

if __name__ == "__main__":
    print(*FUNCTIONS[sys.argv[1]](*map(np.fromfile, sys.argv[2:])))
