"""Sessions that both the comparisons and the scaling rows use."""

from pathlib import Path

from harness import Bench, Json, cell

# Start, lower bound and upper bound.
SCRATCH = {"Dr": (700, 50, 2000), "Dg": (300, 50, 2000), "kr": (0.027, 0.001, 0.2), "kg": (0.073, 0.001, 0.2)}
SCRATCH_NODES = 277

FRAP = {"c": 0.05, "D": 0.25, "b1": 1e-6, "b2": 0.01}
FRAP_MODEL = """
space x in [-20, 20], y in [-30, 30] nodes 64, 64 periodic
u' = c * dy(u) - b1 * u + b2 * v
v' = D * lap(v) + b1 * u - b2 * v
bleached = 36 * exp(-0.88 * exp(-2 * (x^2 + y^2) / 10.9^2))
u(0) = bleached / 2
v(0) = bleached / 2
intensity ~ normal(mean(u + v, x^2 + y^2 <= 2.5^2), 0.275)
"""


def boehm(bench: Bench) -> Path:
    return bench.find("Boehm_JProteomeRes2014.yaml")[0]


def collection(bench: Bench) -> list[Path]:
    return [boehm(bench)] if bench.small else bench.find("petab-benchmarks/*/*.yaml")


def scratch_assay(bench: Bench, nodes: int = SCRATCH_NODES) -> list[Json]:
    parameters = "".join(f"param {name} = {at} in [{low}, {high}] log\n" for name, (at, low, high) in SCRATCH.items())
    equations = f"""
space x in [0, 1242] nodes {nodes}
input red0(x) = start.red
input green0(x) = start.green
dividing = kg * g * (1 - r - g)
r' = Dr * lap(r) - kr * r + 2 * dividing
g' = Dg * lap(g) + kr * r - dividing
r(0) = red0(x) / 377
g(0) = green0(x) / 377
(red, green) ~ multinomial(377, r, g)
"""
    path = bench.find("scratch-assay.csv")[0]
    return [
        cell("data", id="start", path=path, where="t == 0"),
        cell("data", path=path, where="t > 0"),
        cell("model", text=parameters + equations),
    ]


def image(bench: Bench, voxels: int) -> tuple[Json, Path]:
    """Simulates an image of so many voxels. Returns its files, and the session that fits each voxel."""
    name = f"tofts-{voxels}"
    files = {"image": bench.scratch(f"{name}.nii"), "input": bench.scratch("plasma.csv")}
    bench.peer("tofts", f"{name}-image", {"voxels": voxels, **files})
    return files, bench.session(
        name,
        cell("data", id="curve", path=files["input"]),
        cell("data", path=files["image"], rename={"value": "tissue"}),
        cell("model", use="dce/extended-tofts"),
        cell("fit", by=["i", "j", "k"]),
    )
