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


def convolve(parameters: Any, plasma: Any) -> Any:
    """The tissue's curve and its three derivatives, exact for an input that is linear between frames."""
    ktrans, ve, vp = parameters
    rate = max(ktrans / ve * INTERVAL, 1e-6)
    decay, gain = math.exp(-rate), -math.expm1(-rate) / rate
    newer, newer_slope = (1 - gain) / rate, (2 * gain - 1 - decay) / rate**2
    older, older_slope = gain - newer, (decay - gain) / rate - newer_slope
    out = np.zeros((len(plasma), 4))
    area = slope = 0.0
    for i in range(len(plasma)):
        if i > 0:
            slope = decay * (slope - area) + INTERVAL * (older_slope * plasma[i - 1] + newer_slope * plasma[i])
            area = decay * area + INTERVAL * (older * plasma[i - 1] + newer * plasma[i])
        out[i, 0] = ktrans * area + vp * plasma[i]
        out[i, 1] = area + rate * slope
        out[i, 2] = -ktrans * rate / ve * slope
        out[i, 3] = plasma[i]
    return out


tissue = numba.njit(convolve)


def simulate(task: Json) -> Json:
    times = INTERVAL * np.arange(FRAMES)
    since = np.maximum(times - 20, 0)
    plasma = 6 * (since / 10) ** 2 * np.exp(2 - since / 5) + 1.2 * np.exp(-since / 400) * (1 - np.exp(-since / 15))
    np.savetxt(task["input"], np.column_stack([times, plasma]), delimiter=",", header="t,vif", comments="")
    random = np.random.default_rng(1)
    truths = random.uniform([0.001, 0.1, 0.01], [0.008, 0.5, 0.1], (task["voxels"], 3))
    curves = np.array([tissue(truth, plasma)[:, 0] for truth in truths]) + random.normal(0, 0.02, (len(truths), FRAMES))
    image = nibabel.Nifti1Image(curves.reshape((10, 10, -1, FRAMES), order="F").astype(np.float32), np.eye(4))
    image.header.set_zooms((1, 1, 1, INTERVAL))
    image.header.set_xyzt_units("mm", "sec")
    nibabel.save(image, task["image"])
    return {}


def fit(curve: Any, plasma: Any) -> list[float]:
    found = optimize.least_squares(
        lambda parameters: tissue(parameters, plasma)[:, 0] - curve,
        START,
        jac=lambda parameters: tissue(parameters, plasma)[:, 1:],
        bounds=(LOWER, UPPER),
        x_scale="jac",
    )
    return [float(value) for value in found.x]


def fit_subset(task: Json) -> Json:
    plasma = np.loadtxt(task["input"], delimiter=",", skiprows=1)[:, 1].copy()
    fit(plasma / 10, plasma)
    start = time.process_time()
    curves = nibabel.load(task["image"]).get_fdata().reshape((-1, FRAMES), order="F")
    read = time.process_time()
    estimates = [fit(curve, plasma) for curve in curves[: task["subset"]]]
    seconds = read - start + (time.process_time() - read) * len(curves) / len(estimates)
    return {"seconds": seconds, "estimates": estimates}


if __name__ == "__main__":
    serve(lambda task: fit_subset(task) if "subset" in task else simulate(task))
