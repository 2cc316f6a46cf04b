"""The scratch assay on a grid of finite differences: fit and profiles in SciPy, and one solve in diffsol."""

import json
import subprocess
import time
from typing import Any

import numpy as np
from scipy import integrate, optimize, stats

from exchange import Json, serve

LENGTH = 1242.0
CAPACITY = 377
HALF_CHI2_95 = 1.920729


class Assay:
    def __init__(self, task: Json) -> None:
        table = np.genfromtxt(task["path"], delimiter=",", names=True)
        start, later = table[table["t"] == 0], table[table["t"] > 0]
        x = np.linspace(0, LENGTH, task["nodes"])
        self.spacing = x[1]
        fields = [np.interp(x, start["x"], start[colour]) / CAPACITY for colour in ("red", "green")]
        self.initial = np.column_stack(fields).ravel()
        self.times, self.frames = np.unique(later["t"], return_inverse=True)
        self.nodes = np.rint(later["x"] / self.spacing).astype(int)
        self.counts = np.column_stack([later["red"], later["green"], CAPACITY - later["red"] - later["green"]])

    def rates(self, y: Any, _: float, parameters: Any) -> Any:
        out = np.empty_like(y)
        out[2:-2] = y[:-4] - 2 * y[2:-2] + y[4:]
        out[:2], out[-2:] = 2 * (y[2:4] - y[:2]), 2 * (y[-4:-2] - y[-2:])
        red, green = y[::2], y[1::2]
        maturing, dividing = parameters[2] * red, parameters[3] * green * (1 - red - green)
        out[::2] = out[::2] * (parameters[0] / self.spacing**2) - maturing + 2 * dividing
        out[1::2] = out[1::2] * (parameters[1] / self.spacing**2) + maturing - dividing
        return out

    def shares(self, solution: Any, total: float) -> Any:
        """Red, green and what remains of the total, at each measurement."""
        pairs = np.reshape(solution, (len(self.times), -1, 2))[self.frames, self.nodes]
        return np.column_stack([pairs, total - pairs.sum(axis=1)])

    def loglik(self, shares: Any) -> float:
        return float(stats.multinomial.logpmf(self.counts, CAPACITY, shares).sum())

    def solve(self, logs: Any) -> Any:
        """LSODA with a banded Jacobian, which interleaving the two fields allows."""
        times = np.r_[0, self.times]
        solution = integrate.odeint(self.rates, self.initial, times, (np.exp(logs),), ml=2, mu=2, rtol=1e-7, atol=1e-9)
        return self.shares(solution[1:], 1)

    def residuals(self, logs: Any) -> Any:
        """Their squares sum to the deviance, so least squares maximises the likelihood."""
        expected = CAPACITY * self.solve(logs)
        terms = self.counts * np.log(np.maximum(self.counts, 1) / expected) - self.counts + expected
        return (np.sign(self.counts - expected) * np.sqrt(2 * np.maximum(terms, 0))).ravel()


def search(residuals: Any, start: Any, bounds: Any) -> Any:
    return optimize.least_squares(residuals, start, bounds=tuple(bounds.T), diff_step=1e-4, ftol=1e-7)


def interval_end(assay: Assay, fit: Any, bounds: Any, index: int, side: int) -> float:
    others = np.delete(fit.x, index)
    known = {fit.x[index]: -1.0}

    def excess(value: float) -> float:
        nonlocal others
        if value not in known:
            rest = np.delete(bounds, index, axis=0)
            found = search(lambda logs: assay.residuals(np.insert(logs, index, value)), others, rest)
            others = found.x
            known[value] = np.sqrt(max(found.cost - fit.cost, 0) / HALF_CHI2_95) - 1
        return known[value]

    step = side * 2.2 * np.sqrt(np.linalg.inv(fit.jac.T @ fit.jac)[index, index])
    inner, outer = fit.x[index], fit.x[index] + step
    while excess(outer) < 0:
        inner, outer = outer, outer + step / 2
    return float(np.exp(optimize.brentq(excess, inner, outer, xtol=1e-4)))


def profiles(task: Json) -> Json:
    start = time.process_time()
    assay = Assay(task)
    names, numbers = list(task["parameters"]), np.log(list(task["parameters"].values()))
    bounds = numbers[:, 1:]
    fit = search(assay.residuals, numbers[:, 0], bounds)
    intervals = {name: [interval_end(assay, fit, bounds, i, side) for side in (-1, 1)] for i, name in enumerate(names)}
    return {"seconds": time.process_time() - start, "loglik": assay.loglik(assay.solve(fit.x)), "intervals": intervals}


def gradient(task: Json) -> Json:
    assay = Assay(task)
    values = {name: numbers[0] for name, numbers in task["parameters"].items()}
    problem = {
        "initial": assay.initial.tolist(),
        "spacing": assay.spacing,
        "parameters": list(values.values()),
        "times": assay.times.tolist(),
    }
    answer = json.loads(
        subprocess.run([task["diffsol"], json.dumps(problem)], check=True, stdout=subprocess.PIPE).stdout
    )
    states, *sensitivities = answer["solution"]
    shares = assay.shares(states, 1)
    slopes = [float((assay.counts / shares * assay.shares(each, 0)).sum()) for each in sensitivities]
    return {
        "seconds": answer["seconds"],
        "tolerance": answer["tolerance"],
        "loglik": assay.loglik(shares),
        "values": values,
        "gradient": dict(zip(values, slopes, strict=True)),
    }


if __name__ == "__main__":
    serve(lambda task: gradient(task) if "diffsol" in task else profiles(task))
