"""How a peer hears its task and answers: JSON in its first argument, and JSON in the file that its second names."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def serve(work: Callable[[Json], Json]) -> None:
    Path(sys.argv[2]).write_text(json.dumps(work(json.loads(sys.argv[1]))))


def fastest(work: Callable[[], object], budget: float = 1.0) -> float:
    """The least CPU time of as many runs as fit in the budget, and at least one."""
    times: list[float] = []
    while sum(times) < budget:
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)
