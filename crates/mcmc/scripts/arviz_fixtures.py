"""Simulate some awkward chains, and record what ArviZ says of them.

python arviz_fixtures.py > ../tests/data/arviz.json
"""

import json
from typing import Any

import arviz as az
import numpy as np
from scipy import signal, stats

CHAINS, DRAWS = 4, 151


def autoregression(rng: np.random.Generator, correlation: float) -> Any:
    return signal.lfilter([1], [1, -correlation], rng.normal(size=(CHAINS, DRAWS)), axis=1)


def diagnostics(values: Any) -> dict[str, Any]:
    return {
        "values": values.tolist(),
        "ess_bulk": float(az.ess(values, method="bulk")),
        "ess_tail": float(az.ess(values, method="tail", prob=(0.05, 0.95))),
        "r_hat": float(az.rhat(values)),
        "mcse_mean": float(az.mcse(values, method="mean")),
        "mcse_sd": float(az.mcse(values, method="sd")),
        "equal_tailed": az.eti(values.ravel(), prob=0.9).tolist(),
        "highest_density": az.hdi(values.ravel(), prob=0.9).tolist(),
    }


def loo(log_likelihood: Any) -> Any:
    tree = az.from_dict({"posterior": {"x": log_likelihood[..., 0]}, "log_likelihood": {"y": log_likelihood}})
    return az.loo(tree, pointwise=True, reff=0.8)


def main() -> None:
    rng = np.random.default_rng(1)
    columns = {
        "sticky": autoregression(rng, 0.9),
        "alternating": autoregression(rng, -0.6),
        "heavy": rng.standard_cauchy((CHAINS, DRAWS)),
        "tied": rng.poisson(3, (CHAINS, DRAWS)).astype(float),
        "apart": autoregression(rng, 0.3) + np.arange(CHAINS)[:, None],
        "unequal": autoregression(rng, 0.3) * np.arange(1, CHAINS + 1)[:, None],
    }
    columns = {name: values.round(3) for name, values in columns.items()}
    centres, observed = 0.3 * columns["sticky"][..., None], np.array([-0.4, 0.1, 0.9, 2.5, 6.0])
    fits = {"normal": loo(stats.norm.logpdf(observed, centres)), "cauchy": loo(stats.cauchy.logpdf(observed, centres))}
    table = az.compare(fits, round_to="none")
    energies = az.from_dict({"sample_stats": {"energy": columns["sticky"]}})
    fixture = {
        "made_with": f"ArviZ {az.__version__}",
        "columns": {name: diagnostics(values) for name, values in columns.items()},
        "bfmi": az.bfmi(energies)["energy"].values.tolist(),
        "loo": {
            name: {
                "totals": [float(fit.elpd), float(fit.se), float(fit.p)],
                "pointwise": fit.elpd_i.values.tolist(),
                "pareto_k": fit.pareto_k.values.tolist(),
            }
            for name, fit in fits.items()
        },
        "comparison": [table.index[0], abs(float(table["elpd_diff"].iloc[1])), float(table["dse"].iloc[1])],
    }
    print(json.dumps(fixture, separators=(",", ":")))


if __name__ == "__main__":
    main()
