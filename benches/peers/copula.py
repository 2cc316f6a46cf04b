"""A bivariate t copula by maximum pseudo-likelihood in pyvinecopulib, on simulated rows."""

import time

import numpy as np
import pandas
import pyvinecopulib

from exchange import Json, serve


def work(task: Json) -> Json:
    random = np.random.default_rng(1)
    normal = random.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], task["rows"])
    rows = np.arcsinh(normal / np.sqrt(random.chisquare(5, (task["rows"], 1)) / 5))
    np.savetxt(task["path"], rows, fmt="%.9g", delimiter=",", header="a,b", comments="")

    start = time.process_time()
    ranks = pyvinecopulib.to_pseudo_obs(pandas.read_csv(task["path"]).to_numpy())
    controls = pyvinecopulib.FitControlsBicop(family_set=[pyvinecopulib.BicopFamily.student], num_threads=1)
    correlation, df = pyvinecopulib.Bicop.from_data(ranks, controls=controls).parameters.ravel()
    return {"seconds": time.process_time() - start, "correlation": correlation, "df": df}


if __name__ == "__main__":
    serve(work)
