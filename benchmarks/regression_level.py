"""The level and power of `regress_layer`'s two methods, where ties come in clumps."""

import numpy as np

import nx_multilayer_recon as nxm

from .report import header, parser, row

CASES = (
    "Independent", "Thin layers", "Own hubs", "Both follow a third", "Own teams",
    "Weights with a common factor", "Skewed weights", "Two modes", "Two modes, five on one side",
)  # fmt: skip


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
    elif case == "Skewed weights":
        A *= rng.lognormal(0, 2, A.shape)
    A[0] = np.where(rng.random((n, n)) < effect, A[1], A[0])
    if case.startswith("Two modes"):
        side = np.arange(n) < (5 if "five" in case else n // 2)
        A *= side[:, None] != side
    A = np.triu(A, 1)
    return A + A.mT


def rejections(case: str, n: int, method: str, effect: float, runs: range) -> float:
    pvalues = []
    for run in runs:
        A = layers_of(case, n, np.random.default_rng([n, run]), effect)
        nodes = None
        if case.startswith("Two modes"):
            nodes = {v: {"bipartite": int(v < (5 if "five" in case else n // 2))} for v in range(n)}
        M = nxm.MultilayerGraph(A, nodes=nodes)
        try:
            found = nxm.regress_layer(
                M, 0, method=method, n_permutations=39, weight="weight", seed=run
            )
        except nxm.InputError:  # a layer came out empty
            continue
        pvalues.append(found.pvalues[1])
    return float(np.mean(np.array(pvalues) <= 0.05))


if __name__ == "__main__":
    parser(__doc__, []).parse_args()
    columns = "20 nodes", "60 nodes", "Power", "QAP, 60 nodes", "QAP's power"
    header("Rejections at .05, in percent of 200 runs", "Layers", *columns)
    for case in CASES:
        cells = [(20, "robust", 0), (60, "robust", 0), (60, "robust", 0.1)]
        cells += [(60, "qap", 0), (60, "qap", 0.1)]
        row(case, *(f"{100 * rejections(case, *cell, range(200)):.1f}" for cell in cells))
