"""Rows without a peer: more threads, larger problems, and the time that a user waits."""

import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import problems
from harness import HERE, Bench, Cost, cell


@dataclass
class Reading:
    what: str
    value: float
    unit: str
    detail: str = ""
    least: float = -math.inf
    most: float = math.inf


def threads(bench: Bench) -> Iterator[Reading]:
    problem = cell("petab", path=problems.boehm(bench))
    profile = cell("profile", threshold="chi2")
    sessions = {
        "starts": bench.session("threads-starts", problem, cell("fit", starts=bench.size(200, 8))),
        "profiles": bench.session("threads-profiles", problem, cell("fit", starts=1), profile),
        "groups": problems.image(bench, bench.size(100_000, 1000))[1],
    }
    for name, session in sessions.items():
        one, two = (bench.cost(session, jobs).wall for jobs in (1, 2))
        yield Reading(f"{name}, two threads over one", one / two, "x", f"{one:.3g} s, {two:.3g} s", least=1.8)


def growth(name: str, small: Cost, large: Cost) -> Iterator[Reading]:
    yield Reading(f"10 x {name}, time", large.cpu / small.cpu, "x", f"{small.cpu:.3g} s, {large.cpu:.3g} s", most=12)
    detail = f"{small.megabytes:.0f} MB, {large.megabytes:.0f} MB"
    yield Reading(f"10 x {name}, memory", large.megabytes / small.megabytes, "x", detail, most=12)


def saturation(bench: Bench, rows: int) -> Path:
    path, draws = bench.scratch(f"rates-{rows}.csv"), random.Random(1)
    with path.open("w") as file:
        file.write("conc,rate\n")
        for _ in range(rows):
            conc = draws.uniform(0.01, 1)
            file.write(f"{conc:.6g},{draws.gauss(200 * conc / (0.06 + conc), 10):.6g}\n")
    text = "param Vm = 100\nparam K = 0.1 log\nparam sigma log\nrate ~ normal(Vm * conc / (K + conc), sigma)"
    return bench.session(path.stem, cell("data", path=path), cell("model", text=text), cell("fit", starts=1))


def sizes(bench: Bench) -> Iterator[Reading]:
    rows, voxels, intervals = bench.size(100_000, 2000), bench.size(10_000, 100), bench.size(276, 23)
    yield from growth("rows", *(bench.cost(saturation(bench, n)) for n in (rows, 10 * rows)))
    small, large = (bench.cost(problems.image(bench, n)[1]) for n in (voxels, 10 * voxels))
    yield from growth("groups", small, large)
    yield Reading(f"{10 * voxels} voxels, memory", large.megabytes, "MB", most=1000)

    def assay(nodes: int) -> Cost:
        return bench.cost(bench.session(f"nodes-{nodes}", *problems.scratch_assay(bench, nodes), cell("fit", starts=1)))

    yield from growth("nodes", assay(intervals + 1), assay(10 * intervals + 1))


def sessions(bench: Bench) -> Iterator[Reading]:
    for path in sorted((HERE.parent / "sessions").glob("enzyme.toml" if bench.small else "*.toml")):
        most = 0.05 if path.stem == "enzyme" else 120 if "chip" in path.stem else 10
        yield Reading(path.stem, bench.cost(path, jobs=2).wall, "s", most=most)
        # The first call fills the cache.
        replay = min(bench.cost(path, jobs=2, cached=True).wall for _ in range(2))
        yield Reading(f"{path.stem}, cached", replay, "s", most=0.1)


def opening(bench: Bench) -> Iterator[Reading]:
    for path in problems.collection(bench):
        session = bench.session(f"open-{path.stem}", cell("petab", path=path), cell("fit", method="none"))
        yield Reading(path.stem, bench.cost(session).cpu, "s", most=1)


def gradients(bench: Bench) -> Iterator[Reading]:
    for path in problems.collection(bench):
        fit = cell("fit", method="none", tolerance=1e-12)
        found = bench.evaluate(bench.session(f"slopes-{path.stem}", cell("petab", path=path), fit), "differences")
        differences = {name: math.inf if slope is None else slope for name, slope in found["differences"].items()}
        errors = {name: abs(differences[name] - at) / max(abs(at), 1) for name, at in found["gradient"].items()}
        name = max(errors, key=errors.__getitem__)
        yield Reading(path.stem, errors[name], "", f"{name} is the worst of {len(errors)}", most=1e-3)


ROWS: dict[str, Callable[[Bench], Iterator[Reading]]] = {
    row.__name__: row for row in (threads, sizes, sessions, opening, gradients)
}
