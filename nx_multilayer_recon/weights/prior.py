"""Where a layer's flows go, learned from how the other layers' flows follow from their totals.

Each feature averages the other layers' flows on a pair, weighted by how near they are to the
target. The prior is a product of powers of the features. Known layers stand in for the target, and
Poisson pseudo-maximum likelihood with fixed effects for both ends gives the powers (Santos Silva
and Tenreyro, Rev. Econ. Stat. 88, 2006). Its fitted values are those of proportional fitting.
"""

from dataclasses import replace

import numpy as np

from .._data.tensor import Tensor
from .._utils.arrays import divided, entries_at, shares
from ..link_prediction.features import NetworkView
from .likeness import Distances
from .transport import Transport

_MOST_STAND_INS = 24
_MOST_NEAR_TRIALS = 12  # near layers repeat each other's lesson
_MOST_PAIRS = 300_000  # over all stand-ins
_SHARPNESS = 2, 8, 24  # how fast a layer's weight falls with its distance
_NEAREST_SHARPNESS = 50  # for a distance in units of the nearest layer's
_FAR = 0.1  # a distance between totals, as of two related products
_LEAST_WEIGHT = 1e-3  # so that far layers can fill the holes of near ones
_FLOOR = 0.02  # of a feature's typical value: a pair that no layer links stays possible
_LEAST_FLOOR = 1e-6
_RIDGE = 0.02
_LEAST_GAIN = 0.05  # of the misplaced volume, for which it pays to depart from a very near layer
_N_STEPS = 30
_N_SWEEPS = 6


class FlowPrior:
    def __init__(
        self,
        tensor: Tensor,
        target: int,
        steps: np.ndarray,
        out_totals: np.ndarray,
        in_totals: np.ndarray,
    ) -> None:
        """The tensor must be directed, and the target layer empty. `steps` has times, or NaN."""
        self.view = NetworkView(tensor, 0)
        volume = np.bincount(tensor.layer, tensor.counts, tensor.n_layers)
        tensor = replace(tensor, counts=tensor.counts / volume[tensor.layer])  # no unit matters
        self._tensor, self._target = tensor, target
        self._distances = Distances(tensor, target, steps, (out_totals, in_totals))
        self._to_target = self._distances.to(target)
        self._is_near = self._to_target.min() < _FAR
        order = np.argsort(self._to_target, kind="stable")
        self._stand_ins = order[np.isfinite(self._to_target[order])][:_MOST_STAND_INS].tolist()

        out = entries_at(self._distances.shares[0], tensor.layer, tensor.source)
        into = entries_at(self._distances.shares[1], tensor.layer, tensor.target)
        self._at_ends = out, into  # each entry's sender's and receiver's share of its layer
        root = np.sqrt(tensor.counts)
        self._tables = [
            self.view.by_pair(values)
            for values in (root, root / np.sqrt(out), root / np.sqrt(into))
        ]

    def on(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        """Return the prior on these pairs, up to a factor for each sender and each receiver."""
        if not (self._stand_ins and len(source)):
            return np.ones(len(source))
        pairs = Transport(source, target, *self._distances.totals_of(self._target))
        features = self._features(pairs, self._to_target)
        return np.exp(self._powers(len(features)) @ features)

    def _features(self, pairs: Transport, distances: np.ndarray) -> np.ndarray:
        """Return a row of logarithms for each feature. The first is the nearest layer's root."""
        # The closer the nearest layer is, the less the others can add, so distances count in
        # proportion to its own. A long history then does not drown its last year.
        remoteness = _remoteness(distances)
        excess = distances - distances.min()
        weights = np.exp(-np.outer(excess / remoteness, _SHARPNESS))
        nearest = np.exp(-_NEAREST_SHARPNESS * excess / distances.min())[:, None]
        nearest += _LEAST_WEIGHT * weights[:, :1]

        rows = self.view.rows(pairs.source, pairs.target)
        observed = self._observed_shares(pairs, weights)
        columns = [(self._tables[0] @ nearest)[rows] / self._observed_shares(pairs, nearest)]
        for table in (*self._tables, self.view.has_edge):
            columns.append((table @ weights)[rows] / observed)
        columns.append(
            (self._tables[0] @ weights[:, :1])[self.view.rows(pairs.target, pairs.source)]
        )

        # A layer says most about a node that has about the same part in it as in the target.
        tensor = self._tensor
        for totals, other, end in (
            (pairs.out_totals, self._at_ends[0], tensor.source),
            (pairs.in_totals, self._at_ends[1], tensor.target),
        ):
            own = shares(totals)[end]
            closeness = np.sqrt(divided(np.minimum(own, other), np.maximum(own, other)))
            values = np.sqrt(tensor.counts / other) * closeness * weights[:, 1][tensor.layer]
            sums = np.bincount(self.view.entry_rows, values, len(self.view.pair_keys) + 1)
            columns.append(sums[rows, None] / observed[:, 1:2])
        table = np.vstack([column.T for column in columns])
        table /= divided(table.sum(axis=1), np.count_nonzero(table, axis=1), 1.0)[:, None]
        table += max(_FLOOR * remoteness, _LEAST_FLOOR)
        return np.log(table, out=table)

    def _observed_shares(self, pairs: Transport, weights: np.ndarray) -> np.ndarray:
        """Return the share of the weights in the layers that observe each pair: a hole is no 0."""
        masks = self._tensor.partial_masks()
        observed = np.ones((len(pairs.source) if masks else 1, weights.shape[1]))
        for mask in masks:
            layers = [own is mask for own in self._tensor.masks]
            share = weights[layers].sum(axis=0) / weights.sum(axis=0)
            observed[mask.hides(pairs.source, pairs.target)] -= share
        return np.maximum(observed, 1e-12)  # below that, it is rounding

    def _seen_from(self, stand_in: int) -> np.ndarray:
        """Return the distances from a stand-in, without the layers between it and the target.

        Otherwise a past year would learn from both of its neighbours, while the target has one.
        """
        distances = self._distances.to(stand_in)
        if self._is_near:  # far layers lie in no sequence
            is_between = np.maximum(distances, self._to_target) < self._to_target[stand_in]
            distances[is_between] = np.inf
        return distances

    def _trials(self) -> list["_Trial"]:
        trials: list[_Trial] = []
        n_pairs = 0
        for layer in self._stand_ins:
            if n_pairs >= _MOST_PAIRS or (self._is_near and len(trials) == _MOST_NEAR_TRIALS):
                break
            distances = self._seen_from(layer)
            pairs = self.linked_pairs(*self._distances.totals_of(layer))
            truth = entries_at(self._tensor.matrix(layer), pairs.source, pairs.target)
            n_pairs += len(truth)

            # A pair that only the stand-in links would be no candidate, and must not teach.
            # Nor must one that the stand-in does not observe.
            n_links = self.view.has_edge @ np.isfinite(distances).astype(np.float32)
            teaches = n_links[self.view.rows(pairs.source, pairs.target)] > 0
            teaches &= ~self._tensor.masks[layer].hides(pairs.source, pairs.target)
            if truth[teaches].any():
                features = self._features(pairs, distances).compress(teaches, axis=1)
                trials.append(_Trial(pairs.on_pairs(teaches), features, truth[teaches]))
        return trials

    def _powers(self, n_features: int) -> np.ndarray:
        """Fit the powers, and let the stand-ins choose between them and the nearest layer."""
        from scipy.optimize import minimize

        # The first features are roots of flows, so their powers sum to 2.
        nearest = np.zeros(n_features)
        nearest[0] = 2
        start = np.zeros(n_features)
        start[1 : 1 + len(_SHARPNESS)] = 2 / len(_SHARPNESS)
        trials = self._trials()
        if not trials:
            return nearest

        def loss(powers: np.ndarray) -> tuple[float, np.ndarray]:
            value = _RIDGE * (powers - start) @ (powers - start) / 2
            gradient = _RIDGE * (powers - start)
            for trial in trials:
                # At the fixed effects' optimum they add no gradient.
                flows = trial.refitted(powers, _N_SWEEPS)
                value -= trial.truth @ np.log(flows + 1e-300)
                gradient += trial.features @ (flows - trial.truth)
            return value, gradient

        def misplaced(powers: np.ndarray) -> float:
            errors = (trial.refitted(powers, 3 * _N_SWEEPS) - trial.truth for trial in trials)
            return sum(np.abs(error).sum() for error in errors)

        loss(start)  # to warm up the scaling
        fitted = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxfun": _N_STEPS}).x
        # A near layer is hard to beat, and a far one is a poor guide alone. The stand-ins must
        # plainly show otherwise, the more so if they are few.
        leaning = 1 - 2 * _remoteness(self._to_target)
        least_gain = leaning * _LEAST_GAIN * (1 + 1 / len(trials))
        return fitted if misplaced(fitted) < (1 - least_gain) * misplaced(nearest) else nearest

    def linked_pairs(self, out_totals: np.ndarray, in_totals: np.ndarray) -> Transport:
        """Return the pairs that some layer links, from a node that sends to one that receives."""
        source, target = self.view.pair_ends
        is_active = (out_totals[source] > 0) & (in_totals[target] > 0)
        return Transport(source[is_active], target[is_active], out_totals, in_totals)

    def n_edges(self) -> float | None:
        """Guess a layer's number of edges from its senders and receivers, as in the stand-ins."""

        def reach(layer: int) -> float:
            out, into = self._distances.totals_of(layer)
            return float(np.count_nonzero(out) * np.count_nonzero(into))

        sizes = self._tensor.layer_sizes()
        ratios = [sizes[layer] / reach(layer) for layer in self._stand_ins]
        return float(np.median(ratios)) * reach(self._target) if ratios else None


def _remoteness(distances: np.ndarray) -> float:
    """Return how far the nearest layer is, from 0 for the same totals to 1 for far."""
    return min(float(distances.min()) / _FAR, 1)


class _Trial:
    """A stand-in's true flows, and those that the features give when scaled to its totals."""

    def __init__(self, pairs: Transport, features: np.ndarray, truth: np.ndarray) -> None:
        self.features, self.truth = features, truth
        self._pairs = Transport(pairs.source, pairs.target, *pairs.sums(truth))
        self._flows = np.ones(len(truth))
        self._powers = np.zeros(len(features))

    def refitted(self, powers: np.ndarray, n_sweeps: int) -> np.ndarray:
        """Return the flows for these powers. The last ones are a warm start."""
        change = np.clip((powers - self._powers) @ self.features, -30, 30)
        self._flows = self._pairs.scaled(self._flows * np.exp(change), n_sweeps)
        self._powers = powers.copy()
        return self._flows
