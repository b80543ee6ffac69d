"""The filtered mean reciprocal rank, by which knowledge graphs are judged (Bordes et al., 2013).

Each hidden edge is asked for twice: given its source, and given its target. Its rivals are the
non-edges that share the given end, and a tie counts half.
"""

import numpy as np

from .._data.query import Scorer
from .splits import Split

_PAIRS_AT_ONCE = 4_000_000


def reciprocal_ranks(split: Split, hidden: np.ndarray, score: Scorer) -> np.ndarray:
    truth = split.truth
    N = truth.tensor.n_nodes
    n_at_once = max(1, _PAIRS_AT_ONCE // N)
    found = []
    for given, wanted in ((0, 1), (1, 0)):
        queries = np.unique(hidden[given])
        for first in range(0, len(queries), n_at_once):
            some = queries[first : first + n_at_once]
            asked = hidden[:, np.isin(hidden[given], some)]
            row = np.searchsorted(some, asked[given])
            ends = np.empty((2, len(some) * N), int)
            ends[given] = np.repeat(some, N)
            ends[wanted] = np.tile(np.arange(N), len(some))
            is_rival = truth.is_non_edge(*ends) & (ends[0] != ends[1])
            if split.under:
                is_rival &= split.under.hides(*ends)
            scores = score(*truth.oriented(*np.hstack([asked, ends[:, is_rival]])))
            rivals = np.full(len(is_rival), -np.inf)
            rivals[is_rival] = scores[len(row) :]
            for own, others in zip(
                scores, (rivals[k * N : (k + 1) * N] for k in row), strict=False
            ):
                found.append(
                    1 / (1 + np.count_nonzero(others > own) + np.count_nonzero(others == own) / 2)
                )
    return np.array(found)
