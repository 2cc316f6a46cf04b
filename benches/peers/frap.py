"""One FRAP curve by ETDRK4 (Cox and Matthews 2002; Kassam and Trefethen 2005) on 64 x 64 Fourier modes."""

from typing import Any

import numpy as np
from scipy import special

from exchange import Json, fastest, serve

NODES = 64
WIDTH, HEIGHT, RADIUS = 40.0, 60.0, 2.5


def in_space(state: Any) -> Any:
    """What each state gains from the other, formed on the grid as in a solver for any reactions."""
    return np.fft.rfft2(np.fft.irfft2(state)[::-1])


def in_modes(state: Any) -> Any:
    """The same, using that the exchange is linear."""
    return state[::-1]


def curve(task: Json) -> Any:
    parameters, step, other = task["parameters"], task["step"], in_space if task["transforms"] else in_modes
    x, y = np.meshgrid(*(np.fft.fftfreq(NODES) * side for side in (WIDTH, HEIGHT)), indexing="ij")
    kx = 2 * np.pi * np.fft.fftfreq(NODES, WIDTH / NODES)[:, None]
    ky = 2 * np.pi * np.fft.rfftfreq(NODES, HEIGHT / NODES)[None, :]
    k = np.hypot(kx, ky)
    bleached = np.fft.rfft2(36 * np.exp(-0.88 * np.exp(-2 * (x**2 + y**2) / 10.9**2)), norm="forward")
    state = np.stack([bleached, bleached]) / 2
    argument = np.maximum(k * RADIUS, 1e-12)
    disc = 2 * special.j1(argument) / argument * np.where(ky == 0, 1, 2)

    moving = np.broadcast_to(1j * parameters["c"] * ky - parameters["b1"], k.shape)
    linear = step * np.stack([moving, -parameters["D"] * k**2 - parameters["b2"]])
    gains = np.array([parameters["b2"], parameters["b1"]])[:, None, None]
    whole, half = np.exp(linear), np.exp(linear / 2)
    # Means over a circle avoid the cancellation in these quotients near 0.
    z = linear[..., None] + np.exp(2j * np.pi * (np.arange(16) + 0.5) / 16)
    grown, cubed = np.exp(z), z**3
    to_stage = step * gains * ((np.exp(z / 2) - 1) / z).mean(-1)
    first = step * gains * ((grown * (4 - 3 * z + z**2) - 4 - z) / cubed).mean(-1)
    middle = 2 * step * gains * ((grown * (z - 2) + 2 + z) / cubed).mean(-1)
    last = step * gains * ((grown * (4 - z) - 4 - 3 * z - z**2) / cubed).mean(-1)

    readings = [(disc * state).real.sum()]
    for _ in range(40):
        for _ in range(round(5 / step)):
            carried, at_start = half * state, other(state)
            a = carried + to_stage * at_start
            at_a = other(a)
            at_b = other(carried + to_stage * at_a)
            at_c = other(half * a + to_stage * (2 * at_b - at_start))
            state = whole * state + first * at_start + middle * (at_a + at_b) + last * at_c
        readings.append((disc * state).real.sum())
    return np.array(readings)


def work(task: Json) -> Json:
    return {"seconds": fastest(lambda: curve(task)), "curve": curve(task).tolist()}


if __name__ == "__main__":
    serve(work)
