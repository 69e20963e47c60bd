"""The PyMC side of `compare bym2`: Poisson counts with BYM2 effects, sampled by nutpie.

    python bym2.py DATA.json SEEDS

It compiles the model once. Then, for each seed from 1, it prints one line of JSON: the seconds
taken, and each chain's draws of the intercept, spread, spatial share and log risks, row by row.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import nutpie
import pymc as pm
import pytensor.tensor as pt
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

CHAINS = 4
DRAWS = 1000
CORES = 2
REPORTED = ["intercept", "area_spread", "spatial_share", "area"]


def scaled_icar(pairs: Any, scaling: Any) -> Any:
    """A field that sums to zero over each connected set of areas, and is standard normal in a lone one."""
    areas = len(scaling)
    ones, others = pairs.T
    _, labels = connected_components(coo_array((np.ones(len(pairs)), (ones, others)), shape=(areas, areas)))
    sizes = np.bincount(labels)

    # ZeroSumNormal gives the constraint. Its own density is taken off again.
    members = [np.flatnonzero(labels == label) for label in np.flatnonzero(sizes > 1)]
    parts = [pm.ZeroSumNormal(f"connected_{number}", shape=len(own)) for number, own in enumerate(members)]
    pm.Potential("flat", 0.5 * sum(pt.sum(part**2) for part in parts))
    lone = np.flatnonzero(sizes[labels] == 1)
    if len(lone) > 0:
        members.append(lone)
        parts.append(pm.Normal("lone", shape=len(lone)))

    field = pt.concatenate(parts)[np.argsort(np.concatenate(members))]
    pm.Potential("icar", -0.5 * pt.sum(scaling[ones] * (field[ones] - field[others]) ** 2))
    return field


def main(data_file: str, seeds: str) -> None:
    data = {key: np.array(value) for key, value in json.loads(Path(data_file).read_text()).items()}
    with pm.Model() as model:
        intercept = pm.Normal("intercept")
        spread = pm.HalfNormal("area_spread")
        share = pm.Beta("spatial_share", 0.5, 0.5)
        spatial = scaled_icar(data["pairs"], data["scaling"])
        local = pm.Normal("local", shape=len(data["events"]))
        effects = spread * (pt.sqrt(share) * spatial + pt.sqrt(1 - share) * local)
        area = pm.Deterministic("area", intercept + effects)
        pm.Poisson("events", data["expected"] * pt.exp(area), observed=data["events"])
    compiled = nutpie.compile_pymc_model(model)

    for seed in range(1, int(seeds) + 1):
        began = time.perf_counter()
        trace = nutpie.sample(compiled, draws=DRAWS, chains=CHAINS, cores=CORES, seed=seed, progress_bar=False)
        seconds = time.perf_counter() - began

        blocks = [trace.posterior[variable].to_numpy().reshape(CHAINS, DRAWS, -1) for variable in REPORTED]
        chains = np.concatenate(blocks, axis=2).reshape(CHAINS, -1)
        print(json.dumps({"seconds": seconds, "chains": chains.round(6).tolist()}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
