"""How far each layer is from one whose totals alone are known: by those totals, or in time."""

import numpy as np
from scipy import sparse

from .._data.tensor import Tensor
from .._utils.arrays import entries_at, shares
from .transport import Transport

_LEAST_DISTANCE = 1e-9  # rounding hides anything smaller
_MOST_DISTANCE = 30.0  # for layers without a node in common
_PLAINLY_NEARER = 4  # a ratio of distances that swings of the totals seldom give
_N_TRIALS = 6
_ENOUGH_TRIALS = 3
_N_SWEEPS = 10


class Distances:
    """Bhattacharyya distances between totals. They grow in step with time if flows drift."""

    def __init__(
        self, tensor: Tensor, target: int, steps: np.ndarray, totals: tuple[np.ndarray, np.ndarray]
    ) -> None:
        """The tensor's layers must each sum to 1. `steps` has their times, or NaN."""
        self._tensor, self._target, self._steps, self._totals = tensor, target, steps, totals
        shape = tensor.n_layers, tensor.n_nodes
        self.shares = [
            sparse.csr_array((tensor.counts, (tensor.layer, end)), shape=shape)
            for end in (tensor.source, tensor.target)
        ]
        self._roots = [table.sqrt() for table in self.shares]
        self._is_empty = tensor.layer_sizes() == 0
        self._follows_time = self._is_time_the_better_guide()

    def totals_of(self, layer: int) -> tuple[np.ndarray, np.ndarray]:
        if layer == self._target:
            return self._totals
        tensor = self._tensor
        entries = tensor.entries_of(layer)
        sent, received = (
            np.bincount(end[entries], tensor.counts[entries], tensor.n_nodes)
            for end in (tensor.source, tensor.target)
        )
        return sent, received

    def to(self, layer: int) -> np.ndarray:
        """Return each layer's distance from this one. Its own is infinite, as is an empty one's."""
        distances = self._by_totals(layer)
        gaps = np.abs(self._steps - self._steps[layer])
        is_timed = np.isfinite(gaps) & np.isfinite(distances)
        if not (self._follows_time and is_timed.any()):
            return distances
        nearest = np.where(is_timed, gaps, np.inf).argmin()
        is_overruled = distances[nearest] > _PLAINLY_NEARER * distances.min()
        if self._tensor.masks[nearest] or not is_overruled:
            distances[is_timed] = distances[is_timed].min() * gaps[is_timed] / gaps[is_timed].min()
        return distances

    def _by_totals(self, layer: int) -> np.ndarray:
        sent, received = (
            roots @ np.sqrt(shares(totals))
            for roots, totals in zip(self._roots, self.totals_of(layer), strict=True)
        )
        distances = -np.log(np.maximum(sent * received, np.exp(-_MOST_DISTANCE)))
        distances = np.maximum(distances, _LEAST_DISTANCE)
        distances[self._is_empty] = distances[layer] = np.inf
        return distances

    def _is_time_the_better_guide(self) -> bool:
        """Try both guides on the layers around the target, each from those that lie beyond it.

        Numbered layers need not be times, and with seasons the nearest is not the most alike.
        """
        offsets = self._steps - self._steps[self._target]
        timed = np.flatnonzero(np.isfinite(offsets) & ~self._is_empty)
        timed = timed[np.lexsort((offsets[timed], np.abs(offsets[timed])))]
        lead = 0.0
        n_trials = 0
        for layer in timed[:_N_TRIALS]:
            beyond = timed[offsets[timed] / offsets[layer] > 1]
            if len(beyond) < 2:
                continue
            n_trials += 1
            most_alike = beyond[self._by_totals(layer)[beyond].argmin()]
            if most_alike != beyond[0]:
                lead += self._share_right(beyond[0], layer) - self._share_right(most_alike, layer)
        if lead == 0 and n_trials >= _ENOUGH_TRIALS:
            # Both do equally well, but holes in the nearest layer falsify its totals.
            return bool(self._tensor.masks[timed[0]])
        return lead > 0

    def _share_right(self, model: int, layer: int) -> float:
        """Scale one layer to another's totals, and return the share that is on the right pair."""
        tensor = self._tensor
        entries = tensor.entries_of(model)
        pairs = Transport(tensor.source[entries], tensor.target[entries], *self.totals_of(layer))
        truth = entries_at(tensor.matrix(layer), pairs.source, pairs.target)
        return float(np.minimum(pairs.scaled(tensor.counts[entries], _N_SWEEPS), truth).sum())
