#!/usr/bin/env python3
"""Simulation-based calibration (Talts et al. 2018): draws parameters from their priors, simulates data, and ranks each
true value among the posterior's draws. The ranks are uniform if the posterior is right. The exit status is 1 if a
chi-square test rejects that at 1% over all parameters.

    benches/calibration.py BINARY [--sets N] [formula|ode|population]...
"""

import argparse
import csv
import io
import json
import math
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness import Json, cell, toml

Values = dict[str, float]

BINS = 10
# Evenly spaced among at least 1,000 effective ones, so that they are nearly independent.
DRAWS = 10 * BINS - 1
SETS_IN_A_RUN = 20


@dataclass
class Design:
    model: str
    # Draws the true values, and the rows that they give.
    simulate: Callable[[], tuple[Values, list[Values]]]


def lognormal(median: float, sdlog: float) -> float:
    return median * math.exp(random.gauss(0, sdlog))


def formula() -> tuple[Values, list[Values]]:
    top, half, sigma = random.gammavariate(4, 1 / 0.4), lognormal(3, 1), abs(random.gauss(0, 1))
    floor = random.uniform(-1, 1)
    rows = [{"x": x, "y": random.gauss(floor + top * x / (half + x), sigma)} for x in (0, 0.5, 1, 2, 4, 8, 16, 32)]
    return {"top": top, "half": half, "floor": floor, "sigma": sigma}, rows


def ode() -> tuple[Values, list[Values]]:
    """Logistic growth, whose closed form the model does not use."""
    r, capacity, start, s = lognormal(0.5, 0.4), lognormal(100, 0.5), lognormal(5, 0.5), lognormal(0.15, 0.5)
    means = {t: capacity / (1 + (capacity / start - 1) * math.exp(-r * t)) for t in range(0, 12, 2)}
    return {"r": r, "K": capacity, "x0": start, "s": s}, [{"t": t, "y": lognormal(x, s)} for t, x in means.items()]


def population() -> tuple[Values, list[Values]]:
    level, rate, s = random.gauss(10, 2), lognormal(0.3, 0.3), lognormal(0.5, 0.4)
    spreads, correlation = (abs(random.gauss(0, 2)), abs(random.gauss(0, 0.4))), random.uniform(-1, 1)
    truth = {"A0": level, "k0": rate, "sA": spreads[0], "sk": spreads[1], "corr[A,k]": correlation, "s": s}
    rows: list[Values] = []
    for subject in range(1, 7):
        first, second = random.gauss(0, 1), random.gauss(0, 1)
        amount = level + spreads[0] * first
        own = rate * math.exp(spreads[1] * (correlation * first + math.sqrt(1 - correlation**2) * second))
        rows += [{"ID": subject, "x": x, "y": random.gauss(amount * math.exp(-own * x), s)} for x in (0, 1, 3, 6)]
        truth |= {"A[1]": amount, "k[1]": own} if subject == 1 else {}
    return truth, rows


DESIGNS = {
    "formula": Design(
        """
param top = 10 log ~ gamma(4, 0.4)
param half = 3 ~ lognormal(3, 1)
param floor = 0 in [-1, 1]
param sigma = 1 log ~ normal(0, 1)
y ~ normal(floor + top * x / (half + x), sigma)
""",
        formula,
    ),
    "ode": Design(
        """
param r = 0.5 log ~ lognormal(0.5, 0.4)
param K = 100 log ~ lognormal(100, 0.5)
param x0 = 5 log ~ lognormal(5, 0.5)
param s = 0.15 log ~ lognormal(0.15, 0.5)
x' = r * x * (1 - x / K)
x(0) = x0
y ~ lognormal(x, s)
""",
        ode,
    ),
    "population": Design(
        """
param A0 = 10 ~ normal(10, 2)
param k0 = 0.3 log ~ lognormal(0.3, 0.3)
param sA = 1 log ~ normal(0, 2)
param sk = 0.3 log ~ normal(0, 0.4)
param s = 0.5 log ~ lognormal(0.5, 0.4)
random A per ID ~ normal(A0, sA)
random k per ID ~ lognormal(k0, sk)
correlate A, k
y ~ normal(A * exp(-k * x), s)
""",
        population,
    ),
}


def posteriors(binary: Path, design: Design, sets: list[list[Values]], seed: int) -> Json:
    text = io.StringIO()
    writer = csv.DictWriter(text, ["set", *sets[0][0]], lineterminator="\n")
    writer.writeheader()
    writer.writerows({"set": number, **row} for number, rows in enumerate(sets) for row in rows)
    cells = [cell("data", text=text.getvalue()), cell("model", text=design.model), cell("fit", by="set")]
    tables = [*cells, cell("sample", method="posterior")]
    lines = ("[[cell]]\n" + "".join(f"{key} = {toml(value)}\n" for key, value in each.items()) for each in tables)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "session.toml").write_text("\n".join([f"format = 1\nseed = {seed}\n", *lines]))
        command = [str(binary), "run", "session.toml", "--json", "--no-cache"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr[-2000:])
    result: Json = json.loads(done.stdout)["cells"]["sample"]["result"]
    return result


def histograms(binary: Path, design: Design, sets: int) -> tuple[dict[str, list[int]], int]:
    """The ranks of each parameter in bins, and how many posteriors were not trusted. Those count too."""
    counts: dict[str, list[int]] = {}
    doubted = 0
    for first in range(0, sets, SETS_IN_A_RUN):
        simulated = [design.simulate() for _ in range(min(SETS_IN_A_RUN, sets - first))]
        result = posteriors(binary, design, [rows for _, rows in simulated], first)
        doubted += sum(not group.get("trusted") for group in result["by_group"])
        for number, (truth, _) in enumerate(simulated):
            rows = [row for row, owner in enumerate(result["table"]["set"]) if owner == number]
            if not rows:
                sys.exit(f"set {first + number} has no draws: {result['by_group'][number]}")
            for name, value in truth.items():
                rank = sum(result["table"][name][rows[k * len(rows) // DRAWS]] < value for k in range(DRAWS))
                counts.setdefault(name, [0] * BINS)[rank * BINS // (DRAWS + 1)] += 1
    return counts, doubted


def p_value(counts: list[int]) -> float:
    """Of Pearson's chi-square, by Wilson and Hilferty's cube root."""
    expected, df = sum(counts) / BINS, BINS - 1
    statistic = sum((count - expected) ** 2 / expected for count in counts)
    return 0.5 * math.erfc(((statistic / df) ** (1 / 3) - 1 + 2 / (9 * df)) / math.sqrt(4 / (9 * df)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--sets", type=int, default=200)
    parser.add_argument("only", nargs="*")
    arguments, p_values = parser.parse_intermixed_args(), []
    if unknown := [name for name in arguments.only if name not in DESIGNS]:
        parser.error(f"there is no design `{unknown[0]}`; they are {', '.join(DESIGNS)}")
    for name in arguments.only or DESIGNS:
        random.seed(name)
        counts, doubted = histograms(arguments.binary.resolve(), DESIGNS[name], arguments.sets)
        print(f"{name}: {doubted} of {arguments.sets} posteriors were not trusted")
        for parameter, bins in counts.items():
            p_values.append(p_value(bins))
            print(f"  {parameter:<10} p = {p_values[-1]:.3f} ", *(f"{count:>4}" for count in bins), flush=True)
    sys.exit(0 if min(p_values) > 0.01 / len(p_values) else 1)


if __name__ == "__main__":
    main()
