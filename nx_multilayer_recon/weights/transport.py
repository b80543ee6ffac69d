"""Flows on given pairs that meet given totals: iterative proportional fitting, made exact."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._utils.arrays import divided
from .._utils.parallel import stop_if_cancelled

_TOLERANCE = 1e-12  # of a node's own total


class Unmet(Exception):
    """No flows can meet the total of the node in ``args[0]``."""


@dataclass(frozen=True)
class Transport:
    source: np.ndarray
    target: np.ndarray
    out_totals: np.ndarray
    in_totals: np.ndarray

    def sums(self, flows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        N = len(self.out_totals)
        return np.bincount(self.source, flows, N), np.bincount(self.target, flows, N)

    def scaled(self, prior: np.ndarray, n_sweeps: int) -> np.ndarray:
        """Scale rows and columns in turn (Deming and Stephan, 1940). The columns end up exact."""
        flows = prior.copy()
        N = len(self.out_totals)
        for _ in range(n_sweeps):
            stop_if_cancelled()
            flows *= divided(self.out_totals, np.bincount(self.source, flows, N)).take(self.source)
            flows *= divided(self.in_totals, np.bincount(self.target, flows, N)).take(self.target)
        return flows

    def on_pairs(self, kept: np.ndarray) -> "Transport":
        return Transport(self.source[kept], self.target[kept], self.out_totals, self.in_totals)

    def completed(
        self, flows: np.ndarray, is_allowed: Callable[[int, int], bool]
    ) -> dict[tuple[int, int], float]:
        """Meet the totals exactly. Scaling cannot where the pairs leave too little room.

        First no node may pass its totals. What is left then goes to these pairs, the largest first,
        then to further pairs, and at last by way of a detour.
        """
        sent, _ = self.sums(flows)
        flows = flows * np.minimum(divided(self.out_totals, sent), 1)[self.source]
        sent, received = self.sums(flows)
        supply = _Remainders(self.out_totals, sent)
        demand = _Remainders(self.in_totals, received)
        found = dict(
            zip(
                zip(self.source.tolist(), self.target.tolist(), strict=True),
                flows.tolist(),
                strict=True,
            )
        )

        def send(u: int, v: int, amount: float) -> None:
            found[u, v] = found.get((u, v), 0) + amount
            supply.take(u, amount)
            demand.take(v, amount)

        for u, v in sorted(found, key=found.__getitem__, reverse=True):
            if u in supply and v in demand:
                send(u, v, min(supply[u], demand[v]))
        for u in list(supply):
            while u in supply and demand:
                v = next((v for v in demand if is_allowed(u, v)), None)
                if v is not None:
                    send(u, v, min(supply[u], demand[v]))
                    continue
                # u may not send to v itself, so it takes over an edge a -> b, and a sends to v.
                v = next(iter(demand))
                detours = (
                    pair
                    for pair, flow in found.items()
                    if flow > 0 and is_allowed(u, pair[1]) and is_allowed(pair[0], v)
                )
                a, b = max(detours, key=found.__getitem__, default=(None, None))
                if a is None or b is None:
                    raise Unmet(u)
                amount = min(supply[u], demand[v], found[a, b])
                found[a, b] -= amount
                found[u, b] = found.get((u, b), 0) + amount
                found[a, v] = found.get((a, v), 0) + amount
                supply.take(u, amount)
                demand.take(v, amount)
        return {pair: flow for pair, flow in found.items() if flow > 0}


class _Remainders(dict[int, float]):
    """What each node has still to send or to receive, smallest total first, if it is worth noting.

    The large nodes come last, so that rounding errors end where they weigh least.
    """

    def __init__(self, totals: np.ndarray, done: np.ndarray) -> None:
        self._negligible = _TOLERANCE * totals
        order = np.argsort(totals, kind="stable")
        left = totals - done
        super().__init__(
            (int(node), float(left[node])) for node in order if left[node] > self._negligible[node]
        )

    def take(self, node: int, amount: float) -> None:
        self[node] -= amount
        if self[node] <= self._negligible[node]:
            del self[node]
