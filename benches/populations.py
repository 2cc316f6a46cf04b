"""Population models: beside nlmixr2, and at ten times the subjects."""

import math
import random
import shutil
from collections.abc import Iterator
from pathlib import Path

from comparisons import Comparison
from harness import HERE, ONE_THREAD, Bench, Json, Unavailable, cell, output_of
from scaling import Reading, growth


def lognormal_model(starts: dict[str, float], spread: float, noise: float, per: str, rest: str) -> str:
    lines = [f"param {name}_pop = {start} log\nparam omega_{name} = {spread} log" for name, start in starts.items()]
    lines += [f"random {name} per {per} ~ lognormal({name}_pop, omega_{name})" for name in starts]
    return "\n".join([*lines, f"param noise = {noise} log", rest])


THEOPHYLLINE = lognormal_model(
    {"ka": 1, "CL": 0.05, "V": 0.5},
    0.3,
    0.5,
    "Subject",
    "gut' = -ka * gut\nbody' = ka * gut - CL / V * body\ngut(0) = Dose\nconc ~ normal(body / V, noise)",
)
SATURABLE = lognormal_model(
    {"Vmax": 1100, "Km": 400, "V": 55, "Q": 4.5, "Vt": 55},
    0.4,
    0.3,
    "ID",
    """level = central / V
central' = Q * (tissue / Vt - level) - Vmax * level / (Km + level)
tissue' = Q * (level - tissue / Vt)
doses data into central per ID
DV ~ lognormal(level, noise)""",
)


def focei(bench: Bench, name: str, path: Path) -> Json:
    """The seconds and the estimates of nlmixr2, whose environment is made on first use."""
    kept, environment = bench.scratch(f"{name}.txt"), bench.work / "r"
    if not (bench.fitbook_only and kept.exists()):
        if shutil.which("micromamba") is None:
            raise Unavailable("nlmixr2 is installed with micromamba, which is not on the path")
        if not environment.exists():
            output_of(["micromamba", "create", "--yes", "--prefix", environment, "-c", "conda-forge", "r-nlmixr2est"])
        script: list[str | Path] = ["Rscript", HERE / "peers" / "population.R", name, path]
        kept.write_text(output_of(["micromamba", "run", "--prefix", environment, *script], ONE_THREAD))
    lines = (line.split() for line in kept.read_text().splitlines() if line.startswith("result "))
    return {key: float(value) for _, key, value in lines}


def beside_nlmixr2(bench: Bench) -> Iterator[Comparison]:
    """FOCEi maximises an approximation, so its estimates are judged by the true marginal likelihood."""
    for name, text in [("theophylline", THEOPHYLLINE), ("saturable", SATURABLE)][: bench.size(2, 1)]:
        path = bench.find(f"{name}.csv")[0]
        theirs, cells = focei(bench, name, path), [cell("data", path=path), cell("model", text=text)]
        seconds, session = theirs.pop("seconds"), bench.session(name, *cells, cell("fit"))
        at_theirs = bench.results(bench.session(f"{name}-peer", *cells, cell("fit", method="none", start=theirs)))
        shortfall = at_theirs["fit"]["loglik"] - bench.results(session)["fit"]["loglik"]
        yield Comparison(name, seconds, bench.cost(session).cpu, {"loglik below the peer's": (shortfall, 0.02)}, 10)


def decays(bench: Bench, subjects: int) -> Path:
    path, draws = bench.scratch(f"subjects-{subjects}.csv"), random.Random(1)
    with path.open("w") as file:
        file.write("ID,t,y\n")
        for subject in range(subjects):
            top, rate = draws.lognormvariate(math.log(10), 0.3), draws.lognormvariate(math.log(0.4), 0.3)
            for time in (0.5, 1, 2, 4, 8):
                file.write(f"{subject},{time},{draws.gauss(top * math.exp(-rate * time), 0.4):.5g}\n")
    text = lognormal_model({"A": 5, "k": 1}, 0.5, 1, "ID", "y ~ normal(A * exp(-k * t), noise)")
    return bench.session(path.stem, cell("data", path=path), cell("model", text=text), cell("fit"))


def subjects(bench: Bench) -> Iterator[Reading]:
    count = bench.size(1000, 20)
    yield from growth("subjects", *(bench.cost(decays(bench, n)) for n in (count, 10 * count)))
