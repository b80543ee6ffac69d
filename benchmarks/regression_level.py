"""The level, power, coverage and speed of `regress_layer`, where ties come in clumps."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import networkx as nx
import numpy as np
from scipy import special, stats

import nx_multilayer_recon as nxm

from .measuring import timed
from .networks import network
from .report import duration, header, row, run_parts

RUNS = range(200)
FAMILIES = "linear", "logit", "poisson"
CASES = {
    "Independent": FAMILIES,
    "Thin layers": FAMILIES,
    "Own hubs": FAMILIES,
    "Own teams": FAMILIES,
    "Both follow a third": FAMILIES,
    "Two modes": FAMILIES,
    "Two modes, five on one side": FAMILIES,
    "Weights with a common factor": ("linear",),  # in a Poisson model, z would have an effect
    "Skewed weights": ("linear", "poisson"),
    "Skewed weights, as logarithms": ("linear",),
    "Skewed, with the spread following z": ("linear",),
}
# The layers z and x of real networks. Those of the second set were kept for the end.
REAL = {"village 1": (0, 1), "AUCS": (0, 1), "Krackhardt": (0, 1)}
REAL_FINAL = {"tailor shop": (0, 1), "malaria": (0, 4), "village 10": (2, 3)}
TERMS = "z", "y reversed", "same team", "difference age", "sender age", "receiver chief", "signed"

Draw = Callable[[np.random.Generator], tuple[Any, dict[str, Any]]]  # a network, and its options


def layers_of(case: str, n: int, rng: np.random.Generator, effect: float = 0) -> np.ndarray:
    """Return undirected layers y, z and x. Given x, only `effect` makes y follow z."""
    chance = np.full((3, n, n), 1.5 / n if case == "Thin layers" else 0.15)
    if case == "Own hubs" or case.startswith("Two modes"):
        activity = rng.lognormal(-0.32, 0.8, (3, n))
        chance *= activity[:, :, None] * activity[:, None, :]
    A = 1.0 * (rng.random(chance.shape) < chance)
    if case == "Both follow a third":
        A[:2] = rng.random((2, n, n)) < np.where(A[2], 0.5, 0.005)
    elif case == "Own teams":
        team = rng.integers(n // 5, size=(3, n))
        A = 1.0 * (team[:, :, None] == team[:, None, :])
    elif case == "Weights with a common factor":
        A[2] = rng.lognormal(0, 1, (n, n))
        A[:2] = A[2] * rng.lognormal(0, 0.5, (2, n, n))
    elif case.startswith("Skewed weights"):
        A *= rng.lognormal(0, 2, A.shape)
        A = np.log1p(A) if "logarithms" in case else A
    elif case == "Skewed, with the spread following z":
        # Where z is large, y's edges are rarer and heavier in proportion. Its mean stays the same.
        A *= rng.lognormal(0, 2, A.shape)
        A[0] *= (1 + A[1]) * (rng.random((n, n)) < 1 / (1 + A[1]))
    A[0] = np.where(rng.random((n, n)) < effect, A[1], A[0])
    if case.startswith("Two modes"):
        side = np.arange(n) < (5 if "five" in case else n // 2)
        A *= side[:, None] != side
    A = np.triu(A, 1)
    return A + A.mT


def drawn_case(case: str, n: int, effect: float, rng: np.random.Generator) -> tuple[Any, dict]:
    A = layers_of(case, n, rng, effect)
    layers = dict(zip("yzx", A, strict=True))
    if not case.startswith("Two modes"):
        return layers, {}
    nodes = {v: {"bipartite": int(v < (5 if "five" in case else n // 2))} for v in range(n)}
    return nxm.MultilayerGraph(layers, nodes=nodes), {}


def planted(
    family: str, eta: np.ndarray, activity: float, directed: bool, rng: np.random.Generator
) -> np.ndarray:
    """Draw a layer with exactly a family's mean. `activity` is each end's share of the noise.

    A Gaussian copula makes the pairs at one node depend on each other.
    """
    n = len(eta)
    sends, receives = rng.normal(size=(2, n))
    noise = rng.normal(size=(n, n))
    if not directed:
        receives, noise = sends, np.triu(noise, 1) + np.triu(noise, 1).T
    latent = activity**0.5 * np.add.outer(sends, receives) + (1 - 2 * activity) ** 0.5 * noise
    quantile = special.ndtr(latent)
    if family == "poisson":
        mean = np.exp(eta)
        has_edge = quantile > np.exp(-mean)
        Y = np.zeros((n, n))
        Y[has_edge] = stats.poisson.ppf(quantile[has_edge], mean[has_edge])
    else:
        Y = 1.0 * (quantile < (eta if family == "linear" else special.expit(eta)))
    return Y * ~np.eye(n, dtype=bool)


def on_scale(family: str, low: float, high: float) -> tuple[float, float]:
    """Return the intercept and the coefficient that take the mean from `low` to `high`."""
    link = {"linear": float, "logit": special.logit, "poisson": np.log}[family]
    return link(low), link(high) - link(low)


def drawn_terms(
    family: str, n: int, activity: float, term: str | None, rng: np.random.Generator
) -> tuple[Any, dict]:
    """A directed layer that follows x and, weakly, one other term or none."""
    z, x = 1.0 * (rng.random((2, n, n)) < 0.2)
    age, team, chief = rng.normal(40, 10, n), np.arange(n) % 3, np.arange(n) < max(n // 10, 3)
    signed = rng.normal(size=(n, n))
    values = {
        "difference age": abs(age[:, None] - age),
        "sender age": age[:, None],
        "receiver chief": chief[None],
    }
    intercept, slope = on_scale(family, 0.2, 0.5)
    eta = intercept + slope * x
    if term:
        eta = eta + 0.14 * slope * stats.zscore(1.0 * values[term], axis=None)
    nodes = {v: {"age": age[v], "team": team[v], "chief": chief[v]} for v in range(n)}
    layers = {"y": planted(family, eta, activity, True, rng), "z": z, "x": x}
    options = {"same": "team", "difference": "age", "sender": "age", "receiver": "chief"}
    options |= {"covariates": {"signed": signed}, "reverse": ["y"] if not activity else []}
    return nxm.MultilayerGraph(layers, nodes=nodes), options


@cache
def real_layers(name: str) -> np.ndarray:
    M = network(name)
    chosen = [list(M.layers)[k] for k in (REAL | REAL_FINAL)[name]]
    return 1.0 * (nxm.to_numpy_array(M.select(chosen)) > 0)


def drawn_real(
    name: str, family: str, activity: float, rng: np.random.Generator
) -> tuple[Any, dict]:
    """A layer that follows a real x, beside a real z."""
    z, x = real_layers(name)
    intercept, slope = on_scale(family, x.mean() / 2, 0.5)
    y = planted(family, intercept + slope * x, activity, not np.array_equal(x, x.T), rng)
    return {"y": y, "z": z, "x": x}, {}


def drawn_further(case: str, family: str, n: int, rng: np.random.Generator) -> tuple[Any, dict]:
    """The nulls that were kept for the end. Given x, the mean of y does not follow z."""
    hubs = rng.lognormal(-0.32, 0.8, n)
    z, x = 1.0 * (rng.random((2, n, n)) < 0.2 * np.outer(hubs, hubs))
    intercept, slope = on_scale(family, 0.2, 0.5)
    y = planted(family, intercept + slope * x, 0.15, True, rng)
    options = {}
    if case == "A slope for each sender":
        mean = 0.2 + 0.3 * x + z * rng.uniform(-0.2, 0.2, (n, 1))
        y = 1.0 * (rng.random((n, n)) < mean)
    elif case == "Mutual ties":
        z, x = np.maximum(z, z.T), np.maximum(x, x.T)
        y = planted(family, intercept + slope * x, 0.15, False, rng)
        y = np.where(
            rng.random((n, n)) < 0.2, planted(family, intercept + slope * x, 0, True, rng), y
        )
    elif case == "A third did not answer":
        options["missing"] = nxm.unobserved(sources=range(n // 3))
        y[: n // 3] = z[: n // 3] = x[: n // 3] = 0
    return {"y": y, "z": z, "x": x}, options


def drawn_households(n: int, seen: float, rng: np.random.Generator) -> tuple[Any, dict]:
    """Two unrelated layers that link whole households of about four, and show a share of that."""
    home = rng.integers(n // 4, size=n)
    between = np.triu(rng.random((2, n // 4, n // 4)) < 0.12, 1)
    A = np.triu((between | between.mT)[:, home][:, :, home] & (rng.random((2, n, n)) < seen))
    return dict(zip("yz", 1.0 * (A | A.mT), strict=True)), {}


def fits(draw: Draw, runs: range = RUNS, **options: Any) -> Iterator[nxm.LayerRegression]:
    for run in runs:
        M, own = draw(np.random.default_rng(run))
        try:
            yield nxm.regress_layer(
                M, "y", weight="weight", n_permutations=39, seed=run, **own, **options
            )
        except nxm.InputError:  # a layer came out empty, or a coefficient infinite
            continue


def rejections(found: list[nxm.LayerRegression], term: str = "z") -> float:
    return float(np.mean([fit.pvalues[term] <= 0.05 for fit in found]))


def coverage(found: list[nxm.LayerRegression], term: str, truth: float) -> float:
    low, high = np.transpose([fit.intervals[term] for fit in found])
    return float(np.mean((low <= truth) & (truth <= high)))


def percents(*shares: float) -> str:
    return "; ".join(f"{100 * share:.1f}".removesuffix(".0") for share in shares)


def layers(final: bool) -> None:
    runs = range(1000, 1200) if final else RUNS
    columns = "20 nodes", "60 nodes", "Power", "QAP, 60 nodes", "QAP's power", "Answered"
    header(
        "Rejections at .05, in percent; the families in turn, and QAP linear", "Layers", *columns
    )
    for case, families in CASES.items():
        draws = [partial(drawn_case, case, *size) for size in ((20, 0), (60, 0), (60, 0.1))]
        robust = [[list(fits(draw, runs, family=f)) for f in families] for draw in draws[:2]]
        others = [fits(draws[2], runs), *(fits(draw, runs, method="qap") for draw in draws[1:])]
        cells = [*robust, *([list(found)] for found in others)]
        answered = min(map(len, robust[0])) / len(runs)
        row(case, *(percents(*map(rejections, cell)) for cell in cells), percents(answered))


def terms(final: bool) -> None:
    runs = range(1000, 1200) if final else RUNS
    header("Rejections at .05, in percent; the families in turn", "Nodes", *TERMS, "Coverage of x")
    for n, activity in (20, 0), (20, 0.15), (60, 0), (60, 0.15):
        found = {
            f: list(fits(partial(drawn_terms, f, n, activity, None), runs, family=f))
            for f in FAMILIES
        }
        cells = [
            percents(*(rejections(found[f], term) for f in FAMILIES))
            if term in found["linear"][0].pvalues
            else ""
            for term in TERMS
        ]
        covered = (coverage(found[f], "x", on_scale(f, 0.2, 0.5)[1]) for f in FAMILIES)
        row(f"{n}, {'unequal' if activity else 'alike'}", *cells, percents(*covered))


def power(final: bool) -> None:
    runs = range(1000, 1200) if final else RUNS
    header("Power in percent: a linear model of 40 unequal nodes", "Term", "Robust", "QAP")
    for term in "difference age", "sender age", "receiver chief":
        draw = partial(drawn_terms, "linear", 40, 0.15, term)
        found = (list(fits(draw, runs, method=method)) for method in ("robust", "qap"))
        row(term, *(percents(rejections(own, term)) for own in found))


def real(final: bool) -> None:
    columns = "Rejections of z", "Coverage of x", "Answered", "QAP, linear"
    header("A planted layer that follows x; in percent, the families in turn", "Network", *columns)
    for name in REAL_FINAL if final else REAL:
        draws = {f: partial(drawn_real, name, f, 0.1) for f in FAMILIES}
        found = {f: list(fits(draws[f], family=f)) for f in FAMILIES}
        low = real_layers(name)[1].mean() / 2
        row(
            name,
            percents(*map(rejections, found.values())),
            percents(*(coverage(found[f], "x", on_scale(f, low, 0.5)[1]) for f in FAMILIES)),
            percents(*(len(own) / len(RUNS) for own in found.values())),
            percents(rejections(list(fits(draws["linear"], method="qap")))),
        )


def further(final: bool) -> None:
    if not final:
        return
    header("Rejections at .05, in percent; the families in turn", "Null", "20 nodes", "60 nodes")
    for case in "Shared hubs", "A slope for each sender", "Mutual ties", "A third did not answer":
        cells = [
            [list(fits(partial(drawn_further, case, f, n), family=f)) for f in FAMILIES]
            for n in (20, 60)
        ]
        row(case, *(percents(*map(rejections, cell)) for cell in cells))


def households(final: bool) -> None:
    runs = range(1000, 1200) if final else RUNS
    header("Rejections at .05, in percent; the families in turn", "Ties seen", "120 nodes")
    for seen in 1, 0.9:
        found = (list(fits(partial(drawn_households, 120, seen), runs, family=f)) for f in FAMILIES)
        row(f"{seen:.0%}", percents(*map(rejections, found)))


def seconds(M: Any, **options: Any) -> float:
    return timed(lambda: nxm.regress_layer(M, next(iter(M.layers)), **options))[1]


def speed(final: bool) -> None:
    header("Three layers as terms, on one thread", "Network", *FAMILIES, "QAP")
    for method in "robust", "qap":
        seconds(network("AUCS"), method=method)
    for name in "AUCS", "village 1", "malaria", "arXiv":
        M = network(name).select(list(network(name).layers)[:4])
        times = [seconds(M, family=family) for family in FAMILIES] + [seconds(M, method="qap")]
        row(name, *map(duration, times))

    header("Two layers and an attribute, on one thread", "Nodes", "Term", "linear", "logit")
    rng = np.random.default_rng(0)
    for n, form, n_values in (
        (10**5, "same", 10**4),
        (10**5, "difference", 60),
        (2000, "difference", 0),
    ):
        first = nx.gnm_random_graph(n, 2 * n, seed=0)
        second = nx.gnm_random_graph(n, n, seed=1)
        second.add_edges_from(list(first.edges)[::2])
        values = np.arange(n) % n_values if n_values else rng.random(n)
        first.add_edges_from((v, v + n_values) for v in range(100) if n_values)
        M = nxm.MultilayerGraph([first, second], nodes={v: {"a": values[v]} for v in range(n)})
        times = [seconds(M, family=family, **{form: "a"}) for family in FAMILIES[:2]]
        row(f"{n:,}", f"{form}, {n_values or n:,} values", *map(duration, times))


if __name__ == "__main__":
    parts = layers, terms, power, real, further, households, speed
    run_parts(__doc__, {part.__name__: part for part in parts})
