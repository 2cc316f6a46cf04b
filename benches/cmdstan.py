"""The posterior of the lynx and hare model in CmdStan, at its default settings. `CMDSTAN` names its folder."""

import csv
import json
import os
from pathlib import Path

from harness import HERE, Bench, Json, Unavailable, cost_of, output_of

CHAINS = 4


def lynx_hare(bench: Bench, rows: list[dict[str, str]]) -> Json:
    """The CPU time of warm-up and sampling without compiling, and each parameter's mean, sd and effective size."""
    kept = bench.scratch("cmdstan.json")
    if not (bench.fitbook_only and kept.exists()):
        kept.write_text(json.dumps(sample(bench, rows)))
    answer: Json = json.loads(kept.read_text())
    return answer


def sample(bench: Bench, rows: list[dict[str, str]]) -> Json:
    if "CMDSTAN" not in os.environ:
        raise Unavailable("CMDSTAN is not set; conda-forge's `cmdstan` sets it in its environment")
    home, program, data = Path(os.environ["CMDSTAN"]), bench.scratch("lynx_hare"), bench.scratch("lynx_hare.json")
    source, text = program.with_suffix(".stan"), (HERE / "peers" / "lynx_hare.stan").read_text()
    if not source.exists() or source.read_text() != text:
        source.write_text(text)
    output_of(["make", "-C", home, program])
    columns = {name: [float(row[name]) for row in rows] for name in ("t", "hares", "lynxes")}
    data.write_text(json.dumps({"n": len(rows), **columns}))
    # fitbook's start values, since from random ones a chain can stay in a mode of no weight.
    start = bench.scratch("lynx_hare_start.json")
    values = {"alpha": 1, "beta": 0.05, "gamma": 1, "delta": 0.05, "u0": 30, "v0": 4, "su": 0.4, "sv": 0.4}
    start.write_text(json.dumps(values))
    files, seconds, length = (
        [bench.scratch(f"lynx_hare_{chain}.csv") for chain in range(CHAINS)],
        0.0,
        bench.size(1000, 150),
    )
    for chain, file in enumerate(files):
        lengths = [f"num_warmup={length}", f"num_samples={length}"]
        settings = [f"id={chain + 1}", f"init={start}", "random", "seed=1", "data", f"file={data}"]
        seconds += cost_of([program, "sample", *lengths, *settings, "output", f"file={file}"]).cpu
    summary = bench.scratch("lynx_hare_summary.csv")
    summary.unlink(missing_ok=True)
    output_of([home / "bin" / "stansummary", "--sig_figs=6", f"--csv_filename={summary}", *files])
    parameters = {}
    for row in csv.DictReader(line for line in summary.read_text().splitlines() if not line.startswith("#")):
        if row["name"] in values:
            size = min(float(row["ESS_bulk"]), float(row["ESS_tail"]))
            parameters[row["name"]] = {"mean": float(row["Mean"]), "sd": float(row["StdDev"]), "ess": size}
    return {"seconds": seconds, "parameters": parameters}
