"""Extended Tofts by voxel: a simulated image, and its fits in SciPy on an exact convolution in numba."""

import math
import time
from typing import Any

import nibabel
import numba
import numpy as np
from scipy import optimize

from exchange import Json, serve

FRAMES = 60
INTERVAL = 5.0
START, LOWER, UPPER = [0.01, 0.2, 0.02], [0, 0.001, 0], [5, 1, 1]


def convolve(parameters: Any, plasma: Any, interval: float) -> Any:
    """The tissue's curve and its three derivatives, exact for an input that is linear between frames."""
    ktrans, ve, vp = parameters
    rate = max(ktrans / ve * interval, 1e-6)
    decay, gain = math.exp(-rate), -math.expm1(-rate) / rate
    newer, newer_slope = (1 - gain) / rate, (2 * gain - 1 - decay) / rate**2
    older, older_slope = gain - newer, (decay - gain) / rate - newer_slope
    out = np.zeros((len(plasma), 4))
    area = slope = 0.0
    for i in range(len(plasma)):
        if i > 0:
            slope = decay * (slope - area) + interval * (older_slope * plasma[i - 1] + newer_slope * plasma[i])
            area = decay * area + interval * (older * plasma[i - 1] + newer * plasma[i])
        out[i, 0] = ktrans * area + vp * plasma[i]
        out[i, 1] = area + rate * slope
        out[i, 2] = -ktrans * rate / ve * slope
        out[i, 3] = plasma[i]
    return out


tissue = numba.njit(convolve)


def noisy_curves(voxels: int, plasma: Any, interval: float) -> Any:
    random = np.random.default_rng(1)
    truths = random.uniform([0.001, 0.1, 0.01], [0.008, 0.5, 0.1], (voxels, 3))
    curves = np.array([tissue(truth, plasma, interval)[:, 0] for truth in truths])
    return curves + random.normal(0, 0.02, curves.shape)


def read_input(path: str) -> tuple[Any, Any]:
    """The times, which must be evenly spaced, and the plasma's curve."""
    times, plasma = np.loadtxt(path, delimiter=",", skiprows=1).T.copy()
    return times, plasma


def simulate_table(task: Json) -> Json:
    times, plasma = read_input(task["input"])
    curves = noisy_curves(task["voxels"], plasma, times[1] - times[0])
    with open(task["table"], "w") as table:
        table.write("voxel,t,tissue\n")
        for voxel, curve in enumerate(curves.tolist()):
            table.writelines(f"{voxel},{t},{value:.6f}\n" for t, value in zip(times.tolist(), curve, strict=True))
    return {}


def simulate_image(task: Json) -> Json:
    times = INTERVAL * np.arange(FRAMES)
    since = np.maximum(times - 20, 0)
    plasma = 6 * (since / 10) ** 2 * np.exp(2 - since / 5) + 1.2 * np.exp(-since / 400) * (1 - np.exp(-since / 15))
    np.savetxt(task["input"], np.column_stack([times, plasma]), delimiter=",", header="t,vif", comments="")
    curves = noisy_curves(task["voxels"], plasma, INTERVAL)
    image = nibabel.Nifti1Image(curves.reshape((10, 10, -1, FRAMES), order="F").astype(np.float32), np.eye(4))
    image.header.set_zooms((1, 1, 1, INTERVAL))
    image.header.set_xyzt_units("mm", "sec")
    nibabel.save(image, task["image"])
    return {}


def fit(curve: Any, plasma: Any, interval: float) -> list[float]:
    found = optimize.least_squares(
        lambda parameters: tissue(parameters, plasma, interval)[:, 0] - curve,
        START,
        jac=lambda parameters: tissue(parameters, plasma, interval)[:, 1:],
        bounds=(LOWER, UPPER),
        x_scale="jac",
    )
    return [float(value) for value in found.x]


def fit_subset(task: Json) -> Json:
    times, plasma = read_input(task["input"])
    interval = times[1] - times[0]
    fit(plasma / 10, plasma, interval)
    start = time.process_time()
    if "table" in task:
        curves = np.loadtxt(task["table"], delimiter=",", skiprows=1)[:, 2].reshape((-1, len(times)))
    else:
        curves = nibabel.load(task["image"]).get_fdata().reshape((-1, FRAMES), order="F")
    read = time.process_time()
    estimates = [fit(curve, plasma, interval) for curve in curves[: task["subset"]]]
    seconds = read - start + (time.process_time() - read) * len(curves) / len(estimates)
    return {"seconds": seconds, "estimates": estimates}


def work(task: Json) -> Json:
    if "subset" in task:
        return fit_subset(task)
    return simulate_table(task) if "table" in task else simulate_image(task)


if __name__ == "__main__":
    serve(work)
