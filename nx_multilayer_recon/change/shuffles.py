"""Shuffling whole layers between two groups, and p-values that allow for the many comparisons.

A shuffle is a column of signs, so one matrix product gives every pair's statistic in all of them.
The first column is always the grouping that was observed.
"""

import math
from itertools import combinations, product

import numpy as np

_TIE = 1 - 1e-5  # statistics are in single precision, and equal ones must count as equal


def n_groupings(n_first: int, n_second: int, paired: bool) -> int:
    """Count those that can differ in a two-sided statistic. A mirror image cannot."""
    if paired:
        return 2 ** (n_first - 1)
    return math.comb(n_first + n_second, n_first) // (2 if n_first == n_second else 1)


def shuffled_signs(
    n_first: int, n_second: int, paired: bool, n_shuffles: int, rng: np.random.Generator
) -> np.ndarray:
    """Return layers (or pairs of layers) x groupings: all of those if they are few, else a sample.

    Each column has a length of 1 and, unless the layers are paired, a sum of 0.
    """
    is_exact = n_groupings(n_first, n_second, paired) <= n_shuffles + 1
    if paired:
        if is_exact:
            signs = np.array([(1, *rest) for rest in product((1, -1), repeat=n_first - 1)])
        else:
            signs = np.vstack([np.ones(n_first), rng.choice([1, -1], (n_shuffles, n_first))])
        return (signs.T / math.sqrt(n_first)).astype(np.float32)

    n = n_first + n_second
    observed = np.arange(n) < n_first
    if is_exact:
        groups = [own for own in combinations(range(n), n_first) if n_first != n_second or 0 in own]
        is_first = np.array([np.isin(np.arange(n), own) for own in groups])
    else:
        is_first = np.vstack([observed, rng.permuted(np.tile(observed, (n_shuffles, 1)), axis=1)])
    centred = n_first / n - is_first
    return (centred.T / np.linalg.norm(centred[0])).astype(np.float32)


class StepDown:
    """Westfall and Young's adjustment, for rows of statistics that come in rising observed order.

    Each row is set against the largest statistic, in each shuffle, of the rows that are no more
    extreme than itself. That holds the family-wise error however the rows depend on each other.
    """

    def __init__(self, n_groupings: int) -> None:
        self.largest = np.full(n_groupings, -np.inf, np.float32)
        self._shares: list[np.ndarray] = []

    def add(self, statistics: np.ndarray) -> None:
        so_far = np.maximum(np.maximum.accumulate(statistics), self.largest)
        self.largest = so_far[-1]
        self._shares.append((so_far >= lowered(statistics[:, :1])).mean(axis=1))

    def pvalues(self) -> np.ndarray:
        return np.maximum.accumulate(np.concatenate(self._shares)[::-1])[::-1]


class Discoveries:
    """Benjamini and Hochberg's adjustment, for rows of statistics that come in rising order.

    The shuffles of all rows form one null, since those of a single row cannot give a p-value that
    is small enough (Storey and Tibshirani, 2003).
    """

    def __init__(self, observed: np.ndarray) -> None:
        self._thresholds = lowered(observed)
        self._n_reaching = np.zeros(len(observed))

    def add(self, statistics: np.ndarray) -> None:
        ordered = np.sort(statistics, axis=None)
        n_above = len(ordered) - np.searchsorted(ordered, self._thresholds)
        self._n_reaching += n_above / statistics.shape[1]

    def pvalues(self) -> np.ndarray:
        n_discoveries = np.arange(len(self._thresholds), 0, -1)
        return np.minimum(np.minimum.accumulate(self._n_reaching / n_discoveries), 1)


def lowered(statistics: np.ndarray) -> np.ndarray:
    return statistics - (1 - _TIE) * (np.abs(statistics) + 0.1)


def standardised(statistics: np.ndarray) -> np.ndarray:
    """Put each row on one scale by its own shuffles. A row that does not vary becomes 0."""
    deviations = statistics - statistics.mean(axis=-1, keepdims=True)
    spread = deviations.std(axis=-1, keepdims=True)
    varies = spread > (1 - _TIE) * np.abs(statistics).max(axis=-1, keepdims=True)
    return np.divide(deviations, spread, out=np.zeros_like(deviations), where=varies)
