"""Nonlinear regression in lmfit, with exact derivatives: the fit, and 95% profile intervals by the F test."""

import time
import warnings
from typing import Any

import lmfit
import numpy as np
import sympy

from exchange import Json, serve


def solve(problem: Json) -> Json:
    names = list(problem["start"])
    table = np.genfromtxt(problem["path"], delimiter=",", names=True)
    arguments = sympy.symbols(names + list(table.dtype.names), real=True)
    mean = sympy.sympify(problem["mean"], {symbol.name: symbol for symbol in arguments})
    observed = table[problem["observed"]]
    if problem["log"]:
        mean, observed = sympy.log(mean), np.log(observed)
    columns = [np.ascontiguousarray(table[name]) for name in table.dtype.names]
    predict = sympy.lambdify(arguments, mean, cse=True)
    slopes = sympy.lambdify(arguments, [mean.diff(name) for name in arguments[: len(names)]], cse=True)

    def residuals(parameters: Any) -> Any:
        return predict(*parameters.valuesdict().values(), *columns) - observed

    def jacobian(parameters: Any) -> Any:
        rows = np.broadcast_arrays(observed, *slopes(*parameters.valuesdict().values(), *columns))[1:]
        return np.array([row for row, parameter in zip(rows, parameters.values(), strict=True) if parameter.vary])

    start = time.process_time()
    parameters = lmfit.create_params(**problem["start"])
    minimiser = lmfit.Minimizer(residuals, parameters, nan_policy="propagate", Dfun=jacobian, col_deriv=True)
    fit = minimiser.leastsq()
    estimates = fit.params.valuesdict()
    found = lmfit.conf_interval(minimiser, fit, sigmas=[0.95])
    seconds = time.process_time() - start
    intervals = {name: [end if np.isfinite(end) else None for _, end in found[name][::2]] for name in names}
    return {"seconds": seconds, "estimates": estimates, "intervals": intervals}


def work(task: Json) -> Json:
    warnings.simplefilter("ignore")
    problems = {name: solve(problem) for name, problem in task["problems"].items()}
    return {"seconds": sum(problem["seconds"] for problem in problems.values()), "problems": problems}


if __name__ == "__main__":
    serve(work)
