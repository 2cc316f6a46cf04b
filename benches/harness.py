"""Builds, runs and times fitbook and its peers."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

Json = dict[str, Any]

HERE = Path(__file__).resolve().parent
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")}


class Unavailable(Exception):
    """A row cannot be measured, and why."""


@dataclass
class Cost:
    cpu: float
    wall: float
    megabytes: float


def toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{json.dumps(key)} = {toml(inner)}" for key, inner in value.items()) + " }"
    return json.dumps(str(value) if isinstance(value, Path) else value, ensure_ascii=False)


def cell(kind: str, **settings: object) -> Json:
    return {"id": kind, "kind": kind, **settings}


def output_of(command: list[str | Path], environment: dict[str, str] | None = None) -> str:
    ran = subprocess.run(command, capture_output=True, text=True, env={**os.environ, **(environment or {})})
    if ran.returncode != 0:
        raise Unavailable(f"{Path(command[0]).name} failed:\n{ran.stderr[-2000:]}")
    return ran.stdout


def cost_of(command: list[str | Path]) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise Unavailable(f"this failed: {' '.join(map(str, command))}")
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1024)


@dataclass
class Bench:
    data: Path
    work: Path
    profile: str
    built: Path | None
    small: bool
    fitbook_only: bool

    def find(self, pattern: str) -> list[Path]:
        found = sorted(self.data.rglob(pattern))
        if not found:
            raise Unavailable(f"{self.data} holds no {pattern}")
        return found

    def size(self, full: int, small: int) -> int:
        return small if self.small else full

    def scratch(self, name: str) -> Path:
        folder = self.work / ("small" if self.small else "full")
        folder.mkdir(parents=True, exist_ok=True)
        return folder / name

    def build(self, package: Path, *arguments: str | Path) -> dict[str, Path]:
        """The executables that Cargo made, by name."""
        command = ["cargo", "build", "--profile", self.profile, "--message-format", "json-render-diagnostics"]
        built = subprocess.run([*command, *arguments], cwd=package, check=True, stdout=subprocess.PIPE)
        messages = map(json.loads, built.stdout.splitlines())
        return {each["target"]["name"]: Path(each["executable"]) for each in messages if each.get("executable")}

    @cached_property
    def programs(self) -> dict[str, Path]:
        if self.built is not None:
            return {name: self.built.resolve() / name for name in ("fitbook", "evaluate")}
        return self.build(HERE.parent, "--bin", "fitbook", "--bench", "evaluate")

    @cached_property
    def python(self) -> Path:
        """That of the peers' environment, which is made on first use."""
        environment, wanted = self.work / "venv", HERE / "requirements.txt"
        python, installed = environment / "bin" / "python", environment / wanted.name
        if not installed.exists() or installed.read_text() != wanted.read_text():
            print(f"installing the peers into {environment}", file=sys.stderr)
            output_of([sys.executable, "-m", "venv", environment])
            output_of([python, "-m", "pip", "install", "--requirement", wanted])
            installed.write_text(wanted.read_text())
        return python

    def peer(self, script: str, name: str, task: Json) -> Json:
        """Runs a script of `peers/`, and keeps its answer under `name` for `--fitbook-only`."""
        kept = self.scratch(f"{name}.json")
        if not (self.fitbook_only and kept.exists()):
            path = {"PATH": f"{self.python.parent}{os.pathsep}{os.environ['PATH']}"}
            script_path = HERE / "peers" / f"{script}.py"
            output_of([self.python, script_path, json.dumps(task, default=str), kept], ONE_THREAD | path)
        answer: Json = json.loads(kept.read_text())
        return answer

    def session(self, name: str, *cells: Json) -> Path:
        """Writes a session, which stays for profiling."""
        tables = ("[[cell]]\n" + "".join(f"{key} = {toml(value)}\n" for key, value in each.items()) for each in cells)
        path = self.scratch(f"{name}.toml")
        path.write_text("\n".join(["format = 1\n", *tables]))
        return path

    def cost(self, session: Path, jobs: int = 1, cached: bool = False, flags: tuple[str, ...] = ()) -> Cost:
        """Of the whole process: the least of up to ten runs, as many as start within two seconds."""
        cache: list[str | Path] = ["--cache", self.scratch("cache")] if cached else ["--no-cache"]
        costs: list[Cost] = []
        while len(costs) < 10 and sum(cost.wall for cost in costs) < 2:
            costs.append(cost_of([self.programs["fitbook"], "run", session, "--jobs", str(jobs), *cache, *flags]))
        return Cost(min(c.cpu for c in costs), min(c.wall for c in costs), min(c.megabytes for c in costs))

    def results(self, session: Path) -> Json:
        document = json.loads(output_of([self.programs["fitbook"], "run", session, "--json", "--no-cache"]))
        return {name: outcome["result"] for name, outcome in document["cells"].items()}

    def evaluate(self, session: Path, what: str) -> Json:
        """See `evaluate.rs`."""
        answer: Json = json.loads(output_of([self.programs["evaluate"], what, session]))
        return answer
