#!/usr/bin/env python3
"""Fits everyday curves with random truths, units and offsets, and no start values. Prints how often the default search
reaches the optimum that a search from the truth finds, alone and under `by`, and how often a miss is called settled.

    benches/families.py BINARY [--designs N] [--sets N] [--copies N] [--started] [PART_OF_A_NAME]...

Each design has its own units, offset, rows and noise, and each of its sets its own truth. Under `by` every set is there
in so many copies that the groups share candidate curves. With `--started` the model starts in the middle of the truths.
"""

import argparse
import json
import math
import random
import subprocess
import tempfile
from pathlib import Path
from typing import Any

#: Ranges of the truths, by how they scale: with the values, with the predictor, as its inverse, as a place along it,
#: and not at all. The predictor runs over 10 units, and the values are of order 1.
RANGES = {
    **dict.fromkeys(["A", "B"], ("y", 1, 3)),
    "c": ("y", -1, 1),
    **dict.fromkeys(["g", "g2"], ("slope", 0.2, 0.5)),
    **{"K": ("x", 1, 4), "w": ("x", 0.3, 1), "w2": ("x", 0.3, 0.7), "narrow": ("x", 0.1, 0.2), "P": ("x", 0.8, 4)},
    **{"k": ("rate", 0.2, 0.6), "r": ("rate", 1, 3), "omega": ("rate", 2, 8)},
    **{"m": ("place", 3, 7), "m1": ("place", 2, 4), "m2": ("place", 6, 8)},
    **{"h": ("pure", 1.5, 4), "e": ("pure", 0.4, 0.8), "phi": ("pure", -3, 3)},
}
POSITIVE = {"K", "w", "w2", "narrow", "h", "e"}

#: Those with a place are also given in calendar years. A tuple is an ODE: its lines, and its solution.
FAMILIES: dict[str, str | tuple[str, str]] = {
    "decay": "A * exp(-k * t)",
    "decay to a level": "c + A * exp(-k * t)",
    "two exponentials": "A * exp(-k * t) + B * exp(-r * t)",
    "rise and fall": "A * (exp(-k * t) - exp(-r * t))",
    "rise to a level": "A * (1 - exp(-t / K))",
    "stretched exponential": "A * exp(-(t / K)^e)",
    "gamma pulse": "A * (t / K)^h * exp(h * (1 - t / K))",
    "saturation": "A * t / (K + t)",
    "saturation and a line": "A * t / (w + t) + g * t",
    "substrate inhibition": "A * t / (w + t + t^2 / K)",
    "Hill": "c + A * t^h / (K^h + t^h)",
    "falling Hill": "c + A / (1 + (t / K)^h)",
    "Weibull": "A * (1 - exp(-(t / K)^h))",
    "logistic": "A / (1 + exp(-r * (t - m)))",
    "logistic on a level": "c + A / (1 + exp((m - t) / w))",
    "Gompertz": "A * exp(-exp(-r * (t - m)))",
    "tanh": "c + A * tanh((t - m) / w)",
    "two sigmoids": "A / (1 + exp((m1 - t) / w2)) - B / (1 + exp((m2 - t) / w2))",
    "Gaussian peak": "c + A * exp(-(t - m)^2 / (2 * w^2))",
    "narrow dip": "c - A * exp(-((t - m) / narrow)^2)",
    "Lorentzian peak": "c + A / (1 + ((t - m) / w)^2)",
    "cusp": "A * exp(-abs(t - m) / w)",
    "two peaks": "A * exp(-((t - m1) / w)^2) + B * exp(-((t - m2) / w2)^2)",
    "step": "c + A * (t > m)",
    "box": "c + A * (t > m1) - A * (t > m2)",
    "hinge": "c + g * max(0, t - m)",
    "two hinges": "c + g * max(0, t - m1) - g2 * max(0, t - m2)",
    "delayed rise": "A * (1 - exp(-r * max(0, t - m)))",
    "sine": "c + A * sin(omega * t + phi)",
    "sine and cosine": "c + A * sin(2 * pi * t / P) + B * cos(2 * pi * t / P)",
    "damped cosine": "A * exp(-k * t) * cos(2 * pi * t / P + phi)",
    "sine on a slope": "c + g * t + A * sin(omega * t + phi)",
    "two sines": "A * sin(r * t) + B * sin(4 * omega * t / 3 + phi)",
    "peak on a decay": "B * exp(-k * t) + A * exp(-((t - m) / w2)^2)",
    "logistic ODE": ("x' = r * x * (1 - x / A)\nx(0) = B / 50", "A / (1 + (50 * A / B - 1) * exp(-r * t))"),
    "second-order ODE": ("x' = -k * x^2 / A\nx(0) = A", "A / (1 + k * t)"),
    "absorption ODE": ("u' = -r * u\nx' = r * u - k * x\nu(0) = A", "A * r / (r - k) * (exp(-k * t) - exp(-r * t))"),
    "oscillator ODE": ("x' = v\nv' = -r^2 * x\nx(0) = A", "A * cos(r * t)"),
}
FUNCTIONS: dict[str, Any] = {name: getattr(math, name) for name in ("exp", "sin", "cos", "tanh", "pi")}


def cell(name: str, kind: str, settings: str) -> str:
    return f'[[cell]]\nid = "{name}"\nkind = "{kind}"\n{settings}\n'


def results(binary: Path, cells: list[str]) -> dict[str, dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "session.toml").write_text(f"format = 1\nseed = {random.randrange(1000)}\n" + "".join(cells))
        command = [str(binary), "run", "session.toml", "--json", "--no-cache", "--jobs", "1"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return {name: own.get("result") or {} for name, own in json.loads(done.stdout)["cells"].items()}


def trials(family: str | tuple[str, str], arguments: argparse.Namespace) -> list[tuple[bool, bool, bool]]:
    """For each set of one design: whether the optimum was reached alone, and under `by`, and a miss was settled."""
    lines, formula = family if isinstance(family, tuple) else ("", family)
    code = compile(formula.replace("^", "**"), "curve", "eval")
    names = [name for name in code.co_names if name in RANGES]
    x, y = 10 ** random.uniform(-3, 4), 10 ** random.uniform(-4, 6)
    has_place = any(RANGES[name][0] == "place" for name in names)
    offset = random.choice([0, 200 * x]) if has_place else 0
    units = {"y": y, "x": x, "rate": 1 / x, "slope": y / x, "place": x, "pure": 1}
    count, jitter, noise = random.choice([50, 80, 120]), random.choice([0, 0.5]), random.choice([0.03, 0.08, 0.2])
    times = [offset + 10 * x * (k + 1 + random.uniform(-jitter, jitter)) / count for k in range(count)]

    def value(name: str, share: float) -> float:
        scale, low, high = RANGES[name]
        return units[scale] * (low + share * (high - low)) + (offset if scale == "place" else 0)

    starts = {name: f" = {value(name, 0.5)}" if arguments.started else "" for name in names}
    declared = [f"param {name}{starts[name]}{' log' if name in POSITIVE else ''}" for name in names]
    model = "\n".join([*declared, "param s log", lines, f"y ~ normal({'x' if lines else formula}, s)"])
    cells, table = [cell("model", "model", f'text = """\n{model}\n"""')], []
    for k in range(arguments.sets):
        truth = {name: value(name, random.random()) for name in names}
        rows = [f"{t},{eval(code, {**FUNCTIONS, **truth, 't': t}) + random.gauss(0, noise * y)}\n" for t in times]
        table += [f"{k}-{copy},{row}" for copy in range(arguments.copies) for row in rows]
        start = ", ".join(f"{name} = {truth[name]}" for name in names)
        cells.append(cell(f"data{k}", "data", f'text = """\nt,y\n{"".join(rows)}"""'))
        cells += [cell(f"truth{k}", "fit", f"starts = 1\nstart = {{ {start} }}"), cell(f"alone{k}", "fit", "")]
    cells += [cell("all", "data", f'text = """\nset,t,y\n{"".join(table)}"""'), cell("by", "fit", 'by = "set"')]
    found, outcomes = results(arguments.binary.resolve(), cells), []
    for k in range(arguments.sets):
        best, alone = found[f"truth{k}"]["loglik"] - 0.05, found[f"alone{k}"]
        has_reached = alone.get("loglik", -math.inf) >= best
        grouped = found["by"]["table"]["loglik"][k * arguments.copies] if found["by"] else None
        is_wrongly_settled = not has_reached and alone.get("settled", False)
        outcomes.append((has_reached, grouped is not None and grouped >= best, is_wrongly_settled))
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--designs", type=int, default=6)
    parser.add_argument("--sets", type=int, default=5)
    parser.add_argument("--copies", type=int, default=110)
    parser.add_argument("--started", action="store_true")
    parser.add_argument("only", nargs="*")
    arguments, outcomes = parser.parse_intermixed_args(), []
    for name, family in FAMILIES.items():
        if not arguments.only or any(part in name for part in arguments.only):
            random.seed(name)
            own = [outcome for _ in range(arguments.designs) for outcome in trials(family, arguments)]
            alone, grouped, settled = (sum(column) for column in zip(*own, strict=True))
            print(f"{name:24} alone {alone}, under by {grouped}, wrongly settled {settled}, of {len(own)}", flush=True)
            outcomes += own
    shares = (100 * sum(column) / len(outcomes) for column in zip(*outcomes, strict=True))
    print("In all: alone {:.1f}%, under by {:.1f}%, wrongly settled {:.1f}%".format(*shares))


if __name__ == "__main__":
    main()
