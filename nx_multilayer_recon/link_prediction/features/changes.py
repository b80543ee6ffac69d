"""A pair's own weights in the layers that this one follows, such as earlier years.

`Recipe.closest` lists those layers, the best first. In a forecast `Recipe.times` says how long ago
each was, and any further ones have no time and serve as covariates. The features are signed
logarithms, and most are changes from the first of them, `START`.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._utils.arrays import divided, entries_at
from .family import Family, Feature, LayerContext, at_ends
from .weights import HISTORY, REVERSE_WEIGHT, SIZES, WEIGHTS_ELSEWHERE, row_and_column_effects

START = "the weight to start from"

_N_SINGLE = 4  # layers that have features of their own
_DECAYS = 0.5, 0.85  # how much a layer counts, beside the one a step closer
_LEAST_ERROR = 0.02  # of a logarithm, or weights that were copied would count without limit
_PRECISE_EDGES = 3.0  # without any change, that each node is taken to have besides its own


class Growth(NamedTuple):
    """How far one layer's log weights lie above another's: overall, and further at each node."""

    overall: float
    out: np.ndarray
    into: np.ndarray


def changes(context: LayerContext) -> Family:
    own = Changes(context)
    return Family(own.features, own.words)


class Changes:
    def __init__(self, context: LayerContext) -> None:
        self._context = context
        recipe = context.recipe
        N = context.network.weighted.n_nodes
        n_followed = len(recipe.times or recipe.closest)
        matrices = [self._known_weights(layer) for layer in recipe.closest]
        self._followed = matrices[:n_followed]
        self._covariates = matrices[n_followed:]
        self._steps = np.array(recipe.times or range(n_followed), float)
        self._steps -= self._steps[0]

        # All layers are scaled to the known weights or, in a forecast, to the latest slice.
        self._present = self._followed[0] if recipe.times else self._known_weights(context.layer)
        entries = self._present.tocoo()
        u, v = entries.coords
        logs = np.log(entries.data)
        theirs = _logs_at(self._followed, u, v)
        self._growths = [_growth(u, v, logs, own, N) for own in theirs]

        # Gravity, for the pairs that no such layer links.
        mean = logs.mean() if len(logs) else 0.0
        ridge = context.constants.effect_ridge
        self._gravity = Growth(mean, *row_and_column_effects(u, v, logs - mean, N, ridge))

        # How much each node's weights vary from layer to layer.
        unrest = _unrest(np.vstack([logs, self._carried(theirs, u, v)]))
        self._unrest = [
            np.log(divided(np.bincount(end, unrest, N), np.bincount(end, minlength=N)) + 0.01)
            for end in (u, v)
        ]

    def features(self, u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        directed = self._context.directed
        carried = self._carried(_logs_at(self._followed, u, v), u, v)
        is_there = np.isfinite(carried)
        has_any = is_there.any(axis=0)
        best = is_there.argmax(axis=0)
        gravity = self._gravity.overall + self._at_nodes(self._gravity, u, v)
        start = np.where(has_any, carried[best, np.arange(len(u))], gravity)
        change = np.where(is_there, carried - start, 0)
        yield Feature(START, HISTORY, start)
        yield Feature("has a weight to start from", HISTORY, has_any)
        yield Feature("steps to that weight", HISTORY, np.log1p(self._steps[best]))
        yield Feature("change to gravity", SIZES, gravity - start)

        # A weight that left its usual level tends to return to it.
        for decay in _DECAYS:
            weights = decay**self._steps
            mean = divided(weights @ change, weights @ is_there)
            yield Feature(f"change to the mean, decay {decay}", HISTORY, mean)
            yield Feature(
                f"share linked, decay {decay}", HISTORY, weights @ is_there / weights.sum()
            )
        unrest = _unrest(carried)
        yield Feature("change to the largest", HISTORY, change.max(axis=0))
        yield Feature("change to the smallest", HISTORY, change.min(axis=0))
        yield Feature("unrest", HISTORY, np.log(unrest + 0.01))
        yield Feature("has several weights", HISTORY, is_there.sum(axis=0) > 1)
        for rank in range(1, _N_SINGLE):
            # A short history repeats its last layer, so that all slices have the same features.
            at = min(rank, len(carried) - 1)
            yield Feature(f"change to layer {rank}", HISTORY, change[at])
            yield Feature(
                f"growth since layer {rank}", SIZES, self._at_nodes(self._growths[at], u, v)
            )

        by_node = {"unrest": self._unrest, "size": [self._gravity.out, self._gravity.into]}
        for name, (out, into) in by_node.items():
            if not directed:
                out = into = (out + into) / 2
            for end, values in at_ends(out, into, u, v, directed).items():
                yield Feature(f"{name} of the node, {end}", SIZES, values)
        if directed:
            (reverse,) = _logs_at([self._present], v, u)
            before = self._carried(_logs_at(self._followed, v, u), v, u)
            usual = divided(np.nansum(before, axis=0), np.isfinite(before).sum(axis=0))
            yield Feature("change to the reverse", REVERSE_WEIGHT, np.nan_to_num(reverse - start))
            yield Feature("change of the reverse", REVERSE_WEIGHT, np.nan_to_num(reverse - usual))
        for number, logs in enumerate(_logs_at(self._covariates, u, v)):
            yield Feature(f"in covariate {number}", WEIGHTS_ELSEWHERE, np.isfinite(logs))
            yield Feature(f"covariate {number}", WEIGHTS_ELSEWHERE, np.nan_to_num(logs))

    def words(self, u: int, v: int) -> Mapping[str, str]:
        logs = _logs_at(self._followed, np.array([u]), np.array([v]))
        for best in np.flatnonzero(np.isfinite(logs))[:1]:
            name = self._context.network.weighted.layers[self._context.recipe.closest[best]]
            return {START: f'its weight in "{name}", scaled'}
        return {START: "the weight that the sizes of its nodes suggest"}

    def _known_weights(self, layer: int) -> sparse.csr_array:
        tensor = self._context.network.weighted
        matrix = tensor.matrix(layer)
        matrix.data = np.where(np.isfinite(matrix.data), matrix.data, 0)
        matrix.eliminate_zeros()
        return matrix if self._context.directed else matrix.maximum(matrix.T)

    def _at_nodes(self, growth: Growth, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        forth = growth.out[u] + growth.into[v]
        return forth if self._context.directed else (forth + growth.out[v] + growth.into[u]) / 2

    def _carried(self, logs: np.ndarray, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        """Scale each followed layer's log weights by the growth since then."""
        return logs + [growth.overall + self._at_nodes(growth, u, v) for growth in self._growths]


def _logs_at(matrices: list[sparse.csr_array], u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Return layers x pairs, with NaN where a layer has no weight."""
    weights = np.array([entries_at(matrix, u, v) for matrix in matrices], float)
    return np.log(np.where(weights > 0, weights, np.nan)).reshape(len(matrices), len(u))


def _unrest(logs: np.ndarray) -> np.ndarray:
    """Return each pair's mean absolute deviation over the layers that have it."""
    n = np.isfinite(logs).sum(axis=0)
    mean = divided(np.nansum(logs, axis=0), n)
    return divided(np.nansum(np.abs(logs - mean), axis=0), n)


def _growth(u: np.ndarray, v: np.ndarray, own: np.ndarray, theirs: np.ndarray, n: int) -> Growth:
    """Fit the gaps by weighted least squares: a large flow mostly varies less, and so says more."""
    is_shared = np.isfinite(theirs)
    if not is_shared.any():
        return Growth(0.0, np.zeros(n), np.zeros(n))
    u, v, size = u[is_shared], v[is_shared], theirs[is_shared]
    gaps = own[is_shared] - size
    errors = np.abs(gaps - np.median(gaps))

    # The usual error is a power of the size. Huber's weights keep wild changes from counting.
    size = size - size.mean()
    log_errors = np.log(errors + _LEAST_ERROR)
    usual = np.exp(log_errors.mean() + size * (size @ log_errors) / (size @ size + 10))
    precision = 1 / (usual * np.hypot(usual, errors / 2))
    precision /= np.quantile(precision, 0.9)
    overall = float(np.average(gaps, weights=precision))
    effects = row_and_column_effects(u, v, gaps - overall, n, _PRECISE_EDGES, weights=precision)
    return Growth(overall, *effects)
