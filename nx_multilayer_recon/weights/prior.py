"""Where a layer's flows go, learned from how the other layers' flows follow from their totals.

Each feature averages the other layers' flows on a pair, weighted by how like the target's their
totals are. The prior is a product of powers of the features. Known layers stand in for the target,
and Poisson pseudo-maximum likelihood with fixed effects for both ends gives the powers (Santos
Silva and Tenreyro, Rev. Econ. Stat. 88, 2006). Its fitted values are those of proportional fitting.
"""

from typing import Any

import numpy as np
from scipy import sparse

from .._data.tensor import Tensor
from .._utils.arrays import divided, entries_at, shares
from ..link_prediction.features import NetworkView
from .transport import Transport

_MOST_STAND_INS = 24
_MOST_PAIRS = 300_000  # over all stand-ins
_SHARPNESS = 2, 8, 24  # powers of the likeness of two layers
_FLOOR = 0.02  # of a feature's typical value: a pair that no layer links stays possible
_RIDGE = 0.02
_N_STEPS = 30
_N_SWEEPS = 6
_DENSIFICATION = 0.9  # edges grow a little more slowly than the pairs of senders and receivers


class FlowPrior:
    def __init__(self, tensor: Tensor) -> None:
        """The tensor must be directed, and the target layer empty."""
        self.view = NetworkView(tensor, 0)
        self._tensor = tensor
        volume = np.bincount(tensor.layer, tensor.counts, tensor.n_layers)
        self._share = tensor.counts / volume[tensor.layer]  # so no layer's unit matters
        shape = tensor.n_layers, tensor.n_nodes
        self._out, self._in = (
            sparse.csr_array((self._share, (tensor.layer, end)), shape=shape)
            for end in (tensor.source, tensor.target)
        )
        out = entries_at(self._out, tensor.layer, tensor.source)
        into = entries_at(self._in, tensor.layer, tensor.target)
        self._at_ends = out, into  # each entry's sender's and receiver's share of its layer
        root = np.sqrt(self._share)
        self._tables = [
            self.view.by_pair(values)
            for values in (root, root / np.sqrt(out), root / np.sqrt(into))
        ]

    def likeness(self, out_totals: np.ndarray, in_totals: np.ndarray) -> np.ndarray:
        """Return each layer's Bhattacharyya coefficients with these totals, multiplied."""
        return (self._out.sqrt() @ np.sqrt(shares(out_totals))) * (
            self._in.sqrt() @ np.sqrt(shares(in_totals))
        )

    def features(self, pairs: Transport, without: int | None = None) -> np.ndarray:
        likeness = self.likeness(pairs.out_totals, pairs.in_totals)
        if without is not None:
            likeness[without] = 0
        likeness /= likeness.max() or 1
        weights = np.array([likeness**power for power in _SHARPNESS]).T
        rows = self.view.rows(pairs.source, pairs.target)
        columns = [(table @ weights)[rows] for table in (*self._tables, self.view.has_edge)]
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
            values = (
                np.sqrt(self._share / other) * closeness * likeness[tensor.layer] ** _SHARPNESS[1]
            )
            columns.append(
                np.bincount(self.view.entry_rows, values, len(self.view.pair_keys) + 1)[rows, None]
            )
        table = np.hstack(columns).T
        typical = divided(table.sum(axis=1), np.count_nonzero(table, axis=1), 1.0)
        return np.log(table / typical[:, None] + _FLOOR)

    def stand_ins(self, out_totals: np.ndarray, in_totals: np.ndarray) -> list[int]:
        likeness = self.likeness(out_totals, in_totals)
        order = np.argsort(-likeness, kind="stable")
        return order[self._tensor.layer_sizes()[order] > 0][:_MOST_STAND_INS].tolist()

    def totals_of(self, layer: int) -> tuple[np.ndarray, np.ndarray]:
        return self._out[[layer]].toarray().ravel(), self._in[[layer]].toarray().ravel()

    def powers(self, stand_ins: list[int], n_features: int) -> np.ndarray:
        """Fit the powers, shrunk towards the square of the first table's mean root share."""
        from scipy.optimize import minimize

        start = np.zeros(n_features)
        start[: len(_SHARPNESS)] = 2 / len(_SHARPNESS)
        cases: list[list[Any]] = []
        n_pairs = 0
        for layer in stand_ins if len(stand_ins) > 1 else ():
            if n_pairs < _MOST_PAIRS:
                pairs = self.linked_pairs(*self.totals_of(layer))
                truth = shares(entries_at(self._tensor.matrix(layer), pairs.source, pairs.target))
                features = self.features(pairs, without=layer)
                # A pair that only the stand-in links would be no candidate, and must not teach.
                is_known = features[len(_SHARPNESS) * 3] > np.log(_FLOOR) + 1e-9
                pairs = pairs.on_pairs(is_known)
                pairs = Transport(pairs.source, pairs.target, *pairs.sums(truth[is_known]))
                cases.append(
                    [
                        pairs,
                        features[:, is_known],
                        truth[is_known],
                        np.ones(is_known.sum()),
                        np.zeros(n_features),
                    ]
                )
                n_pairs += len(truth)

        def loss(powers: np.ndarray) -> tuple[float, np.ndarray]:
            value = _RIDGE * (powers - start) @ (powers - start) / 2
            gradient = _RIDGE * (powers - start)
            for case in cases:
                pairs, features, truth, last_flows, last_powers = case
                # The last fit is a warm start. At the fixed effects' optimum they add no gradient.
                change = (powers - last_powers) @ features
                flows = pairs.scaled(last_flows * np.exp(np.clip(change, -30, 30)), _N_SWEEPS)
                case[3:] = flows, powers.copy()
                value -= truth @ np.log(flows + 1e-300)
                gradient += features @ (flows - truth)
            return value, gradient

        if not cases:
            return start
        loss(start)
        return minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxfun": _N_STEPS}).x

    def linked_pairs(self, out_totals: np.ndarray, in_totals: np.ndarray) -> Transport:
        """Return the pairs that some layer links, from a node that sends to one that receives."""
        source, target = self.view.pair_ends
        is_active = (out_totals[source] > 0) & (in_totals[target] > 0)
        return Transport(source[is_active], target[is_active], out_totals, in_totals)

    def n_edges(
        self, stand_ins: list[int], out_totals: np.ndarray, in_totals: np.ndarray
    ) -> float | None:
        """Guess a layer's number of edges from its senders and receivers, as in the stand-ins."""

        def reach(out: np.ndarray, into: np.ndarray) -> float:
            return float(np.count_nonzero(out) * np.count_nonzero(into)) ** _DENSIFICATION

        sizes = self._tensor.layer_sizes()
        ratios = [sizes[layer] / reach(*self.totals_of(layer)) for layer in stand_ins]
        return float(np.median(ratios)) * reach(out_totals, in_totals) if ratios else None
