#!/usr/bin/env python3
"""Times fitbook beside its peers and checks that the answers agree. docs/performance.md gives the method."""

import argparse
import math
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import comparisons
import populations
import scaling
from harness import HERE, Bench, Unavailable

ROWS: dict[str, Callable[[Bench], Iterator[comparisons.Comparison | scaling.Reading]]] = {
    **comparisons.ROWS,
    "nlmixr2": populations.beside_nlmixr2,
    **scaling.ROWS,
    "subjects": populations.subjects,
}


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def compared(row: comparisons.Comparison) -> str:
    ratio = row.peer_seconds / row.fitbook_seconds
    target = "" if row.target is None else f"{'meets' if ratio >= row.target else 'SHORT of'} {row.target}"
    differences = ", ".join(f"{name} {difference:.2g}" for name, (difference, _) in row.differences.items())
    times = f"peer {duration(row.peer_seconds):>9}  fitbook {duration(row.fitbook_seconds):>9}"
    return f"{row.work:<34}{times} {ratio:>8.1f} x  {target:<14}{'agree' if row.agrees else 'DIFFER'} ({differences})"


def read(row: scaling.Reading) -> str:
    limit = row.most if math.isfinite(row.most) else row.least
    verdict = "meets" if row.least <= row.value <= row.most else "MISSES"
    return f"{row.what:<34}{row.value:>9.3g} {row.unit:<3} {f'{verdict} {limit}':<14}{row.detail}"


def run(bench: Bench, name: str) -> bool:
    """Whether the row ran, and its answers agreed."""
    agrees = True
    try:
        for row in ROWS[name](bench):
            if isinstance(row, comparisons.Comparison):
                agrees &= row.agrees
            print(f"{name:<10}{read(row) if isinstance(row, scaling.Reading) else compared(row)}", flush=True)
    except Unavailable as reason:
        print(f"{name:<10}not measured: {reason}", flush=True)
        return False
    return agrees


def main() -> int:
    names = list(ROWS)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds the outside data, at any depth")
    parser.add_argument("rows", nargs="*", default=names, help=f"any of {', '.join(names)}; by default all")
    parser.add_argument("--fitbook-only", action="store_true", help="reuse each peer's last time and answer")
    parser.add_argument("--small", action="store_true", help="small sizes, to try the command")
    parser.add_argument("--profile", default="release", help="Cargo's profile")
    parser.add_argument("--built", type=Path, help="a folder with `fitbook` and `evaluate`, instead of building them")
    parser.add_argument("--work", type=Path, default=HERE.parent / "target" / "peers", help="for all that is made")
    options = parser.parse_intermixed_args()
    if unknown := [name for name in options.rows if name not in names]:
        parser.error(f"there is no row `{unknown[0]}`; the rows are {', '.join(names)}")
    bench = Bench(
        options.data.resolve(),
        options.work.resolve(),
        options.profile,
        options.built,
        options.small,
        options.fitbook_only,
    )
    outcomes = [run(bench, name) for name in options.rows]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
