"""Flows that meet given totals exactly, or the proof that none can.

Iterative proportional fitting scales the flows on given pairs. It falls short where those leave too
little room. The rest is a maximum flow problem, which augmenting paths solve. The allowed pairs are
nearly all pairs, so they are never listed.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._data.mask import Mask
from .._utils.arrays import divided
from .._utils.parallel import stop_if_cancelled

TOLERANCE = 1e-6  # by which a total may be missed if there is no other way, relative to its size
ROUNDING = 1e-12  # relative to a node's total


@dataclass(frozen=True)
class Transport:
    source: np.ndarray
    target: np.ndarray
    out_totals: np.ndarray
    in_totals: np.ndarray

    @cached_property
    def _ends(self) -> tuple[np.ndarray, np.ndarray]:
        """The ends in NumPy's own index type, to which it would convert them in each sweep."""
        return self.source.astype(np.intp, copy=False), self.target.astype(np.intp, copy=False)

    def sums(self, flows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        N = len(self.out_totals)
        return np.bincount(self.source, flows, N), np.bincount(self.target, flows, N)

    def scaled(self, prior: np.ndarray, n_sweeps: int) -> np.ndarray:
        """Scale rows and columns in turn (Deming and Stephan, 1940). The columns end up exact."""
        flows = prior.copy()
        N = len(self.out_totals)
        source, target = self._ends
        for _ in range(n_sweeps):
            stop_if_cancelled()
            flows *= divided(self.out_totals, np.bincount(source, flows, N)).take(source)
            flows *= divided(self.in_totals, np.bincount(target, flows, N)).take(target)
        return flows

    def on_pairs(self, kept: np.ndarray) -> "Transport":
        return Transport(self.source[kept], self.target[kept], self.out_totals, self.in_totals)


@dataclass
class Unmet(Exception):
    """These nodes have more left than all the partners that are open to them."""

    are_senders: bool
    nodes: list[int]
    partners: list[int]


def completed(
    pairs: Transport,
    flows: np.ndarray,
    totals: tuple[np.ndarray, np.ndarray],
    known: set[tuple[int, int]],
    impossible: Mask,
) -> list[tuple[int, int, float]]:
    """Return flows near these that meet the totals of `pairs`, and avoid loops and closed pairs.

    The pairs come in order of preference, and those without a flow get one only if it is needed.
    `totals` include the known edges, and set the tolerance. `impossible` has only blocks.
    """
    # First no node may pass its totals. Scaling has left the receivers within theirs.
    sent, _ = pairs.sums(flows)
    flows = flows * np.minimum(divided(pairs.out_totals, sent), 1)[pairs.source]
    sent, received = pairs.sums(flows)
    reverse = {(v, u) for u, v in known}
    senders = _Side(True, totals[0], pairs.out_totals - sent, pairs.source, known, impossible)
    receivers = _Side(
        False, totals[1], pairs.in_totals - received, pairs.target, reverse, impossible.transposed()
    )

    in_use = (column[flows > 0].tolist() for column in (pairs.source, pairs.target, flows))
    for u, v, flow in zip(*in_use, strict=True):
        senders.flows[u][v] = receivers.flows[v][u] = flow

    # What is left goes to the pairs in use, then to the spare ones, and at last to any.
    for is_offered in (flows > 0, flows == 0):
        is_offered &= np.isin(pairs.source, list(senders.unmet))
        is_offered &= np.isin(pairs.target, list(receivers.unmet))
        offered = pairs.on_pairs(is_offered)
        for u, v in zip(offered.source.tolist(), offered.target.tolist(), strict=True):
            if u in senders.unmet and v in receivers.unmet:
                _send(senders, receivers, [u, v], min(senders.left[u], receivers.left[v]))
    for own, other in ((senders, receivers), (receivers, senders)):
        for node in list(own.unmet):
            _meet(own, other, node)
    return [
        (u, v, flow)
        for u, row in sorted(senders.flows.items())
        for v, flow in sorted(row.items())
        if flow > ROUNDING * min(senders.totals[u], receivers.totals[v])
    ]


class _Side:
    """The senders or the receivers, with their flows and what each has still to place."""

    def __init__(
        self,
        are_senders: bool,
        totals: np.ndarray,
        left: np.ndarray,
        ends: np.ndarray,
        known: set[tuple[int, int]],
        impossible: Mask,
    ) -> None:
        self.are_senders = are_senders
        self.totals: list[float] = totals.tolist()
        self.left: list[float] = left.tolist()
        self.flows: dict[int, dict[int, float]] = defaultdict(dict)
        self.known = known
        self.kind: list[int] = impossible.node_class.tolist()
        self.is_open: list[list[bool]] = (impossible.blocks.toarray() == 0).tolist()  # by kinds
        # The large nodes come last, so that rounding errors end where they weigh least.
        # Among equals, the ranks of a node's pairs decide, and not the nodes' order.
        rank = np.bincount(ends, np.arange(len(ends)), len(totals))
        order = np.lexsort((rank, totals))
        self.nodes: list[int] = order[totals[order] > 0].tolist()
        self.unmet = dict.fromkeys(order[(left > ROUNDING * totals)[order]].tolist())

    def may_link(self, node: int, partner: int) -> bool:
        is_open = self.is_open[self.kind[node]][self.kind[partner]]
        return is_open and node != partner and (node, partner) not in self.known

    def take(self, node: int, amount: float) -> None:
        self.left[node] -= amount
        if self.left[node] <= ROUNDING * self.totals[node]:
            self.unmet.pop(node, None)


def _meet(own: _Side, other: _Side, node: int) -> None:
    """Place what a node has left: with partners that lack something, or else within tolerance."""
    while node in own.unmet:
        stop_if_cancelled()
        direct = next((v for v in other.unmet if own.may_link(node, v)), None)
        if direct is not None:
            _send(own, other, [node, direct], min(own.left[node], other.left[direct]))
            continue
        is_near_enough = own.left[node] <= TOLERANCE * own.totals[node]
        if is_near_enough and not other.unmet:
            return

        search = _Search(own, other, node)
        end = next((v for v in search.partners() if v in other.unmet), None)
        if end is not None:
            path, room = search.path_to(end), other.left[end]
        elif is_near_enough:
            return
        else:
            path, room = search.path_within_tolerance()
        diverted = (own.flows[u][v] for v, u in zip(path[1::2], path[2::2], strict=False))
        _send(own, other, path, min(own.left[node], room, *diverted))


def _send(own: _Side, other: _Side, path: list[int], amount: float) -> None:
    """Move an amount along a path whose nodes alternate between the two sides."""
    for step in range(len(path) - 1):
        if step % 2 == 0:
            u, v, change = path[step], path[step + 1], amount
        else:
            u, v, change = path[step + 1], path[step], -amount
        own.flows[u][v] = other.flows[v][u] = own.flows[u].get(v, 0) + change
    own.take(path[0], amount)
    if len(path) % 2 == 0:
        other.take(path[-1], amount)
    else:
        own.take(path[-1], -amount)


class _Search:
    """A breadth-first search: a node takes over another's flow, which frees that one to move on."""

    def __init__(self, own: _Side, other: _Side, start: int) -> None:
        self._own, self._other, self._start = own, other, start
        self._freed_at = {start: -1}  # for each node that was reached, the partner that it leaves
        self._taken_by: dict[int, int] = {}  # for each partner, the node that reached it

    def partners(self) -> Iterator[int]:
        """Yield the nodes of the other side that can be reached, the nearest first."""
        own, other = self._own, self._other
        unreached = defaultdict(list)  # by kind, so that a closed block costs nothing
        for v in reversed(other.nodes):
            unreached[other.kind[v]].append(v)
        queue = deque([self._start])
        while queue:
            u = queue.popleft()
            reached = []
            for kind, nodes in unreached.items():
                if own.is_open[own.kind[u]][kind]:
                    reached += [v for v in nodes if own.may_link(u, v)]
                    nodes[:] = [v for v in nodes if not own.may_link(u, v)]
            self._taken_by.update(dict.fromkeys(reached, u))
            yield from reached
            # The largest flows come first, since they can give way the most.
            flows = [
                (flow, a, v) for v in reached for a, flow in other.flows[v].items() if flow > 0
            ]
            flows.sort(key=lambda entry: -float(f"{entry[0]:.6g}"))  # rounding breaks no tie
            for _, a, v in flows:
                if a not in self._freed_at:
                    self._freed_at[a] = v
                    queue.append(a)

    def path_to(self, partner: int) -> list[int]:
        path = []
        while partner >= 0:
            node = self._taken_by[partner]
            path += [partner, node]
            partner = self._freed_at[node]
        return path[::-1]

    def path_within_tolerance(self) -> tuple[list[int], float]:
        """Return the path to the node that can best bear to miss its total, and by how much.

        The search must be exhausted. If no node has room, those that it reached are a minimum cut.
        """
        own, other = self._own, self._other
        ends = [(other.left[v], other.totals[v], v, -1) for v in self._taken_by]
        ends += [(-own.left[a], own.totals[a], v, a) for a, v in self._freed_at.items() if v >= 0]
        rooms = [
            (left + TOLERANCE * total, v, a)
            for left, total, v, a in ends
            if left + TOLERANCE * total > ROUNDING * total
        ]
        if not rooms:
            raise Unmet(own.are_senders, list(self._freed_at), list(self._taken_by))
        room, partner, node = max(rooms)
        path = self.path_to(partner)
        if node >= 0:
            path.append(node)
        return path, room
