"""The exact test of the redundant model.

Redundant layers are exchangeable within each node pair, so any statistic has an exact p-value.
This one is the largest of several standardised aspects.
"""

import math
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from ..._data.tensor import Tensor
from ..._engine import FitOptions
from ..._utils.parallel import Workers, run_here
from ..._utils.seeds import child_seeds
from ..resampling import TIE, Outcome, Resampling, n_as_large, resampled_pvalue, standardised
from ..scaling import bounded_weights
from .aspects import DENSITY, Aspects
from .differences import given_density
from .settings import MARGINS, STOPPING

_BATCH = 20

# The layer of each entry, or a seed that deals them, or None for the data's own.
Shuffle = np.ndarray | int | None


def permutation_test(
    tensor: Tensor, resampling: Resampling, options: FitOptions, seed: int
) -> Outcome:
    """Return the sequential p-value of Besag and Clifford (Biometrika 78, 1991)."""
    tensor = bounded_weights(tensor.without_isolated(), by_layer=False)
    B = resampling.n_resamples
    if not len(tensor.counts):
        return Outcome(0.0, 1.0, np.zeros(B))
    fit_seed, *seeds = child_seeds(seed, 1 + STOPPING.n_pilot + B)
    prepare = partial(Aspects.of, tensor, resampling.rungs(tensor), fit_seed)
    (aspects,) = run_here([prepare], "communities", options.n_jobs, options.progress)
    shuffles: Sequence[Shuffle] = seeds
    direct = _direct_scores(aspects, shuffles[STOPPING.n_pilot :], options)
    if -np.inf < direct[0, aspects.names.index(DENSITY)] < MARGINS.too_even:
        # The layers' sizes were fixed by design. Free shuffles would vary them, which shifts the
        # other statistics, so condition on the sizes.
        rng = np.random.default_rng(fit_seed)
        shuffles = list(aspects.shuffler.layers_of_same_sizes(len(seeds), rng))
        direct = _direct_scores(aspects, shuffles[STOPPING.n_pilot :], options)
    pilot = shuffles[: STOPPING.n_pilot]
    shuffles = shuffles[STOPPING.n_pilot :]
    observed = direct[0]
    resampled = direct[1:].max(axis=1)
    # Stopping must leave every p-value up to the level as it would be without.
    n_exceeding = max(STOPPING.n_exceeding, math.ceil(resampling.level * (B + 1)))

    # The refitted statistics are capped, so they cannot matter beside a direct one above the cap.
    is_refitted = aspects.needs_refits and observed.max() <= STOPPING.ceiling + TIE
    if is_refitted:
        workers = Workers(aspects, options.n_jobs, options.progress)
        own, *scale = workers.map(_refitted, [None, *pilot], "permutations")

        def capped(values: Iterable[list[float]]) -> np.ndarray:
            return np.minimum(standardised(np.array([*values]), np.array(scale)), STOPPING.ceiling)

        observed = np.append(observed, capped([own]))
        for first in range(0, B, _BATCH):
            part = slice(first, first + _BATCH)
            refitted = capped(workers.map(_refitted, shuffles[part], "permutations"))
            resampled[part] = np.maximum(resampled[part], refitted.max(axis=1))
            if n_as_large(resampled[: part.stop], observed.max()) >= n_exceeding:
                resampled = resampled[: part.stop]
                break

    def judged(statistic: float) -> tuple[float, float]:
        exceeding = np.flatnonzero(resampled >= statistic - TIE)
        if is_refitted and len(exceeding) >= n_exceeding:
            return statistic, n_exceeding / (int(exceeding[n_exceeding - 1]) + 1)
        return statistic, resampled_pvalue(resampled, statistic)

    names = np.array(aspects.names[: len(observed)])
    largest = {name: float(observed[names == name].max()) for name in names.tolist()}
    by_aspect = {name: judged(value) for name, value in largest.items() if value > -np.inf}
    if not by_aspect:
        return Outcome(0.0, 1.0, np.zeros(B))
    statistic, pvalue = judged(max(largest.values()))
    if pvalue > resampling.level:
        return Outcome(statistic, pvalue, resampled, by_aspect)

    # Something differs. Of the aspects' p-values, only the first still holds.
    density = {name: found for name, found in by_aspect.items() if name == DENSITY}
    in_turn = partial(given_density, aspects, tensor, B, fit_seed)
    ((later, design_effect),) = run_here([in_turn], "aspects", 1, options.progress)
    return Outcome(statistic, pvalue, resampled, density | later, design_effect)


def _direct_scores(
    aspects: Aspects, shuffles: Sequence[Shuffle], options: FitOptions
) -> np.ndarray:
    """Return the standardised statistics that need no fit: the data's, and then each shuffle's."""
    found = Workers(aspects, 1, options.progress).map(_direct, [None, *shuffles], "permutations")
    direct = np.array(list(found))
    return standardised(direct, direct)


def _layers(aspects: Aspects, shuffle: Shuffle) -> np.ndarray:
    if shuffle is None:
        return aspects.shuffler.tensor.layer
    return shuffle if isinstance(shuffle, np.ndarray) else aspects.shuffler.layers(shuffle)


def _direct(aspects: Aspects, shuffle: Shuffle) -> list[float]:
    return aspects.direct(_layers(aspects, shuffle))


def _refitted(aspects: Aspects, shuffle: Shuffle) -> list[float]:
    return aspects.refitted(_layers(aspects, shuffle))
