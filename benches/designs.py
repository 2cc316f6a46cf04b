"""The experiments that `coverage.py` repeats. Their data are simulated here, without fitbook."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

Row = dict[str, float | str]
Curve = Callable[[float], float]
Noise = Callable[[float], float]


@dataclass
class Design:
    name: str
    model: str
    simulate: Callable[[], list[Row]]
    #: The quantities that get intervals, with their true values.
    truths: dict[str, float] = field(default_factory=dict)
    #: A column, its value, the true centre of `y` there, and a draw of a new `y`.
    band: tuple[str, float, float, Callable[[], float]] | None = None
    #: For a test: the simpler model, which is the true one.
    null: str | None = None
    counts: bool = False


def normal(sd: float) -> Noise:
    return lambda mean: random.gauss(mean, sd)


def lognormal(sd: float) -> Noise:
    return lambda median: median * math.exp(random.gauss(0, sd))


def laplace(scale: float) -> Noise:
    return lambda centre: centre + scale * (random.expovariate(1) - random.expovariate(1))


def student(scale: float, df: int) -> Noise:
    return lambda centre: centre + scale * random.gauss(0, 1) / math.sqrt(random.gammavariate(df / 2, 2 / df))


def poisson(mean: float) -> float:
    count, waited = 0, random.expovariate(1)
    while waited < mean:
        count, waited = count + 1, waited + random.expovariate(1)
    return count


def binomial(n: float, p: float) -> float:
    return sum(random.random() < p for _ in range(int(n)))


def spaced(low: float, high: float, n: int) -> list[float]:
    return [low + (high - low) * k / (n - 1) for k in range(n)]


def along(x: Sequence[float], curve: Curve, noise: Noise) -> Callable[[], list[Row]]:
    return lambda: [{"t": t, "y": noise(curve(t))} for t in x]


def curve_design(
    name: str,
    model: str,
    x: Sequence[float],
    curve: Curve,
    noise: Noise,
    truths: dict[str, float],
    counts: bool = False,
) -> Design:
    at = 0.3 * min(x) + 0.7 * max(x)
    band = ("t", at, curve(at), lambda: noise(curve(at)))
    return Design(name, model, along(x, curve, noise), truths, band, counts=counts)


def line(t: float) -> float:
    return 2 + 0.5 * t


def decay(t: float) -> float:
    return 20 * math.exp(-0.4 * t)


def arms(sizes: dict[str, tuple[int, float]]) -> Callable[[], list[Row]]:
    return lambda: [{"arm": arm, "y": random.gauss(0, sd)} for arm, (n, sd) in sizes.items() for _ in range(n)]


def unrelated() -> list[Row]:
    few: list[Row] = [{"t": t, "y": random.gauss(line(t), 0.3), "z": ""} for t in spaced(0, 6, 4)]
    return few + [{"t": t, "y": "", "z": random.gauss(1 - t, 2)} for t in spaced(0, 6, 40)]


def related() -> list[Row]:
    return [{"t": t, "y": random.gauss(decay(t), 0.5), "z": random.gauss(20 - decay(t), 1)} for t in spaced(0, 7, 6)]


def censored() -> list[Row]:
    draws = [(t, lognormal(0.2)(decay(t))) for t in spaced(0, 20, 14)]
    return [{"t": t, "y": y if y > 1 else "<1"} for t, y in draws]


def subjects() -> list[Row]:
    return [{"id": f"s{k}", "t": t, "y": lognormal(0.2)((1 + k % 5) * decay(t))} for k in range(20) for t in (1, 6)]


def population(count: int) -> Design:
    """Decays whose rates differ by about 40% between subjects."""

    def simulate() -> list[Row]:
        rates = [lognormal(0.4)(0.4) for _ in range(count)]
        return [{"id": k, "t": t, "y": normal(0.5)(10 * math.exp(-rates[k] * t))} for k in range(count) for t in (1, 4)]

    model = "param A = 5 log\nparam k_pop = 1 log\nparam omega log\nparam s log\n"
    model += "random k per id ~ lognormal(k_pop, omega)\ny ~ normal(A * exp(-k * t), s)"
    return Design(f"A population of {count}, 2 rows each", model, simulate, {"k_pop": 0.4})


def categories() -> list[Row]:
    rows: list[Row] = []
    for t in spaced(0.5, 4, 6):
        left = binomial(30, math.exp(-0.4 * t))
        rows.append({"t": t, "left": left, "first": binomial(30 - left, 0.3)})
    return rows


LINE = "param a\nparam b\nparam s log\n"
DECAY = "param A = 10 log\nparam k = 1 log\nm = A * exp(-k * t)\n"
NOISY = DECAY + "param s log\n"
OF_DECAY = {"A": 20, "k": 0.4}
LEVEL = "param a\nparam s log\ny ~ normal(a, s)"
TIMES = spaced(0, 7, 8)

INTERVALS = [
    curve_design("Line, 4 rows", LINE + "y ~ normal(a + b * t, s)", TIMES[::2], line, normal(1), {"b": 0.5, "s": 1}),
    curve_design(
        "Noise over slope, 8 rows", LINE + "y ~ normal(a + b * t, s)", TIMES, line, normal(0.3), {"s / b": 0.6}
    ),
    curve_design(
        "Cubic in calendar years",
        LINE + "param c\nparam d\ny ~ normal(a + b * t + c * t^2 + d * t^3, s)",
        spaced(2000, 2009, 10),
        lambda t: 0.1 * (t - 2005) ** 3,
        normal(1),
        {"d": 0.1},
    ),
    curve_design(
        "A redundant parameter, 5 rows",
        "param a\nparam b = 1\nparam c = 1\nparam s log\ny ~ normal(a + b * c * t, s)",
        spaced(0, 8, 5),
        line,
        normal(0.3),
        {"b * c": 0.5},
    ),
    curve_design(
        "Saturation, 8 rows",
        "param top = 5 log\nparam K = 1 log\nparam s log\ny ~ normal(top * t / (K + t), s)",
        [0.25, 0.5, 1, 2, 3, 5, 8, 12],
        lambda t: 10 * t / (2 + t),
        normal(0.4),
        {"top": 10, "K": 2},
    ),
    curve_design(
        "Hill curve, 16 rows",
        "param low\nparam top\nparam K = 1 log\nparam h = 1 log\nparam s log\n"
        "y ~ normal(low + (top - low) / (1 + (K / t)^h), s)",
        [0.1 * 2**k for k in range(8)] * 2,
        lambda t: 10 + 90 / (1 + (1 / t) ** 1.5),
        normal(4),
        {"K": 1, "h": 1.5},
    ),
    curve_design(
        "Background near its bound",
        NOISY + "param c = 1 in [0, 100]\ny ~ normal(m + c, s)",
        spaced(0, 9, 12),
        lambda t: decay(t) + 0.6,
        normal(0.4),
        {"k": 0.4, "A": 20},
    ),
    curve_design("Known noise", DECAY + "y ~ normal(m, 1)", TIMES, decay, normal(1), OF_DECAY),
    curve_design(
        "Log-normal, 5 rows", NOISY + "y ~ lognormal(m, s)", TIMES[:5], decay, lognormal(0.2), {"k": 0.4, "s": 0.2}
    ),
    curve_design(
        "Additive and proportional noise",
        DECAY + "param a = 1 log\nparam b = 0.1 log\ny ~ normal(m, a + b * mean)",
        spaced(0, 12, 30),
        decay,
        lambda mean: random.gauss(mean, 0.2 + 0.1 * mean),
        OF_DECAY,
    ),
    curve_design(
        "Laplace, 20 rows", LINE + "y ~ laplace(a + b * t, s)", spaced(0, 7, 20), line, laplace(1), {"b": 0.5, "s": 1}
    ),
    curve_design(
        "Log-Laplace, 20 rows",
        NOISY + "y ~ loglaplace(m, s)",
        spaced(0, 7, 20),
        decay,
        lambda median: median * math.exp(laplace(0.2)(0)),
        OF_DECAY,
    ),
    curve_design(
        "Student, 15 rows", LINE + "y ~ student_t(a + b * t, s, 4)", spaced(0, 7, 15), line, student(1, 4), {"b": 0.5}
    ),
    curve_design("Poisson", DECAY + "y ~ poisson(m)", TIMES, decay, poisson, OF_DECAY, counts=True),
    curve_design(
        "Negative binomial, 24 rows",
        DECAY + "param size = 3 log\ny ~ neg_binomial(m, size)",
        spaced(0, 4, 24),
        decay,
        lambda mean: poisson(mean * random.gammavariate(4, 1 / 4)),
        OF_DECAY,
        counts=True,
    ),
    curve_design(
        "Binomial, and its midpoint",
        "param a\nparam b\ny ~ binomial(12, 1 / (1 + exp(-a - b * t)))",
        TIMES,
        lambda t: 12 / (1 + math.exp(3 - t)),
        lambda mean: binomial(12, mean / 12),
        {"b": 1, "-a / b": 3},
        counts=True,
    ),
    Design(
        "Multinomial",
        "param k = 1 log\nparam f = 0.5 in [0, 1]\n(left, first) ~ multinomial(30, exp(-k * t), f * (1 - exp(-k * t)))",
        categories,
        {"k": 0.4, "f": 0.3},
        counts=True,
    ),
    Design(
        "4 rows beside 40 unrelated ones",
        LINE + "param c\nparam e\nparam r log\ny ~ normal(a + b * t, s)\nz ~ normal(c + e * t, r)",
        unrelated,
        {"b": 0.5, "s": 0.3},
        ("t", 5, line(5), lambda: random.gauss(line(5), 0.3)),
    ),
    Design(
        "Two observables of 6 rows, one rate",
        NOISY + "param r log\ny ~ normal(m, s)\nz ~ normal(A - m, r)",
        related,
        {"k": 0.4, "r": 1},
        ("t", 5, decay(5), lambda: random.gauss(decay(5), 0.5)),
    ),
    Design(
        "Arms of 4 and 20 with their own noise",
        "param m per arm\nparam s log per arm\ny ~ normal(m, s)",
        arms({"a": (4, 2), "b": (20, 1)}),
        {"m[a]": 0, "m[a] - m[b]": 0},
    ),
    Design(
        "Most rows censored",
        NOISY + "y ~ lognormal(m, s)",
        censored,
        OF_DECAY,
        ("t", 4, decay(4), lambda: lognormal(0.2)(decay(4))),
    ),
    Design(
        "20 subjects, 2 rows each",
        "param A = 10 log per id\nparam k = 1 log\nparam s log\ny ~ lognormal(A * exp(-k * t), s)",
        subjects,
        {"k": 0.4, "s": 0.2},
    ),
    population(12),
    population(60),
    curve_design(
        "Logistic growth, as an ODE",
        "param r = 1 log\nparam top = 50 log\nparam s log\nx' = r * x * (1 - x / top)\nx(0) = 5\ny ~ normal(x, s)",
        spaced(1, 10, 7),
        lambda t: 80 / (1 + 15 * math.exp(-0.6 * t)),
        normal(3),
        {"r": 0.6, "top": 80},
    ),
    curve_design(
        "An oral dose, as an ODE",
        "param ka = 2 in [0.6, 20] log\nparam ke = 0.1 in [0.01, 0.6] log\nparam V = 1 log\nparam s log\n"
        "gut' = -ka * gut\nx' = ka * gut - ke * x\ngut(0) = 10\ny ~ lognormal(x / V, s)",
        [0.25, 0.5, 1, 2, 4, 8, 12, 18],
        lambda t: 5 * 1.5 / 1.3 * (math.exp(-0.2 * t) - math.exp(-1.5 * t)),
        lognormal(0.1),
        {"ka": 1.5, "ke * V": 0.4},
    ),
]

FLAT = along(spaced(1, 12, 12), lambda _: 3, normal(1))
TESTS = [
    Design("A slope", LINE + "y ~ normal(a + b * t, s)", FLAT, null=LEVEL),
    Design("A slope written as a product", LINE + "param c = 1\ny ~ normal(a + b * c * t, s)", FLAT, null=LEVEL),
    Design(
        "A slope that cannot be negative",
        "param a\nparam b = 1 in [0, 9]\nparam s log\ny ~ normal(a + b * t, s)",
        FLAT,
        null=LEVEL,
    ),
    Design("A change point", LINE + "param at = 6 in [2, 11]\ny ~ normal(a + b * max(0, t - at), s)", FLAT, null=LEVEL),
    Design(
        "A rhythm of unknown period",
        LINE + "param c\nparam P = 6 in [3, 12]\ny ~ normal(a + b * sin(2 * pi * t / P) + c * cos(2 * pi * t / P), s)",
        FLAT,
        null=LEVEL,
    ),
    Design(
        "Unequal noise in two arms of 5",
        "param a per arm\nparam s log per arm\ny ~ normal(a, s)",
        arms({"a": (5, 1), "b": (5, 1)}),
        null="param a per arm\nparam s log\ny ~ normal(a, s)",
    ),
    Design(
        "A trend in counts",
        "param a = 0\nparam b = 0\ny ~ poisson(exp(a + b * t))",
        along(TIMES, lambda _: 6, poisson),
        null="param a = 0\ny ~ poisson(exp(a))",
        counts=True,
    ),
]
