"""The pairs of a layer that may be suggested as links."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from .._data.mask import PAIRS_AT_ONCE, Mask
from .._data.nodes import Link, codes
from .._data.pairs import LayerPairs, Pairs
from .._data.query import Scorer
from .._data.tensor import Tensor
from .._data.two_mode import impossible_pairs
from .._utils.arrays import is_among
from .._utils.checks import whole_number
from .._utils.lazy import lazy
from .._utils.memory import require_memory
from .._utils.parallel import run_here
from .features import LayerContext, NetworkView
from .walks import Walk

_MOST_TO_SCAN = 500_000
_LEAST_LISTED, _MOST_LISTED, _LISTED_PER_LINK = 40_000, 200_000, 10  # by each rule
_BYTES_PER_LINK = 5000
_N_PROBES = 16
_SILENT = 0.05  # the observed share of a node's pairs below which it counts as not looked at
_N_LIKELIEST = 20_000  # pairs that a total takes exactly, beside a sample of the rest


@dataclass(frozen=True, eq=False)
class Candidates:
    """The unknown pairs if there are any, or else the non-edges, less those that are ruled out."""

    pairs: LayerPairs  # in which impossible pairs count as unobserved, so that nothing learns them
    unknown: Mask
    impossible: Mask
    absent: Mask  # tested, and no link
    found: Mask  # tested, and a link. It is an edge of `pairs` too, if the layer had any
    among: np.ndarray | None = None  # the nodes, in rising order, that must hold both ends
    network: NetworkView | None = None  # which has the graphs by which a list is made
    are_only_new: bool = False  # whether no layer of it may link the ends

    @classmethod
    def of(cls, tensor: Tensor, layer: int) -> "Candidates":
        nothing = Mask.empty(tensor.n_nodes)
        impossible = impossible_pairs(tensor, layer)
        unknown = tensor.masks[layer]
        # If a survey never asked a question, all of its pairs are open, not just non-respondents'.
        is_empty = not tensor.layer_sizes()[layer]
        if is_empty and any(
            mask is unknown for mask in (*tensor.masks[:layer], *tensor.masks[layer + 1 :])
        ):
            unknown = nothing
        masks = list(tensor.masks)
        masks[layer] = Mask.union([unknown, impossible])
        pairs = LayerPairs(replace(tensor, masks=tuple(masks)), layer)
        has_unknown = pairs.mask.size > impossible.size
        return cls(pairs, unknown if has_unknown else nothing, impossible, nothing, nothing)

    def results(self, are_links: bool) -> np.ndarray:
        """Return the pairs that tests found to be links, or to be none, as 2 x n."""
        mask = self.found if are_links else self.absent
        ends = np.array(np.divmod(mask.pairs, max(mask.n_nodes, 1)))
        return ends if self.pairs.directed else ends[:, ends[0] < ends[1]]

    def observed_results(self, are_links: bool) -> np.ndarray:
        """Return those `results` that lie among the non-edges, and not among unknown pairs."""
        ends = self.results(are_links)
        return ends[:, ~self.pairs.mask.hides(*ends)]

    @property
    def n_known(self) -> int:
        """The number of edges that were known before any test."""
        return self.pairs.n_edges - int(self.found.hides(*self.pairs.edges).sum())

    @property
    def is_screened(self) -> bool:
        """Whether tests can tell the missing share, for which some edges must have been known."""
        n_found, n_absent = (
            self.observed_results(are_links).shape[1] for are_links in (True, False)
        )
        return n_found + n_absent > 0 and self.pairs.n_edges > n_found

    def are_unknown_nodes(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        """Tell, as 2 x n, which ends have had hardly any of their pairs observed."""
        if not self.unknown:
            return np.zeros((2, len(source)), bool)
        return np.array([self._are_silent[0][source], self._are_silent[1][target]])

    @lazy
    def _are_silent(self) -> list[np.ndarray]:
        """As sources, and as targets."""
        masks = self.pairs.mask, self.impossible
        return [
            mask.observed_shares() <= _SILENT * impossible.observed_shares()
            for mask, impossible in (masks, [mask.transposed() for mask in masks])
        ]

    def limited(
        self, network: NetworkView, among: np.ndarray | None = None, new: bool = False
    ) -> "Candidates":
        return replace(self, network=network, among=among, are_only_new=new)

    @property
    def most(self) -> int:
        """Their number, counting those that are `absent` and before any is `limited` away."""
        n_unknown = self.pairs.mask.size - self.impossible.size
        return (n_unknown if self.pairs.directed else n_unknown // 2) or self.pairs.n_non_edges

    def are_among(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        if self.among is None:
            return np.ones(len(source), bool)
        return is_among(source, self.among) & is_among(target, self.among)

    def are_new(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        network = self.network
        if network is None or not self.are_only_new:
            return np.ones(len(source), bool)
        no_row = len(network.pair_keys)
        return (network.rows(source, target) == no_row) & (network.rows(target, source) == no_row)

    def probe_pairs(self) -> np.ndarray:
        """Return a few pairs of all sorts: edges of any layer, reversed ones, and neighbours."""
        tensor = self.pairs.tensor
        own = np.array(self.pairs.edges)
        spread = [
            ends[:, np.linspace(0, ends.shape[1] - 1, min(ends.shape[1], _N_PROBES), dtype=int)]
            for ends in (own, np.array([tensor.source, tensor.target]))
        ]
        edges = np.hstack(spread)
        return np.hstack([edges, edges[::-1], [edges[0], np.roll(edges[1], 1)]])

    def are_ruled_out(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        return self.impossible.hides(source, target) | self.absent.hides(source, target)

    def include(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        is_open = self.unknown.hides if self.unknown else self.pairs.is_non_edge
        is_wanted = self.are_among(source, target) & self.are_new(source, target)
        return (
            is_wanted
            & is_open(source, target)
            & (source != target)
            & ~self.are_ruled_out(source, target)
            & ~self.found.hides(source, target)
        )

    def listed(self) -> Iterator[Pairs]:
        """Yield all in node order, a few at a time."""
        if self.unknown:
            chunks = self.unknown.listed()
        elif self.impossible:
            chunks = replace(
                self.impossible, blocks=sparse.csr_array(1 - self.impossible.blocks.toarray())
            ).listed()
        else:
            chunks = self.pairs.all_but_edges()
        for source, target in chunks:
            kept = self.include(source, target) & (self.pairs.directed | (source < target))
            if kept.any():
                yield source[kept], target[kept]

    def best(
        self, n: object, nodes: Any, score: Scorer, n_jobs: int | None, progress: bool | None
    ) -> list[Link]:
        """Return the `n` links of the highest score, of all nodes or with an end among `nodes`."""
        table = self.pairs.tensor.nodes
        n = min(whole_number("n", n, least=0), self.most)
        require_memory(n * _BYTES_PER_LINK, f"Ranking {n:,} links", "Lower n.")
        ends = np.arange(len(table)) if nodes is None else table.select(nodes)
        if self.among is not None:
            ends = ends[is_among(ends, self.among)]
        source, target = self._shortlist(n, ends, n_jobs, progress)
        scores = score(source, target)
        best = np.argsort(-scores, kind="stable")[:n]
        return list(table.links(source[best], target[best], scores[best]))

    def total(self, score: Scorer, n_jobs: int | None, progress: bool | None) -> float:
        """Add up all scores: those of the likeliest exactly, and the rest by a uniform sample."""
        tensor = self.pairs.tensor
        listed = self._shortlist(_N_LIKELIEST, np.arange(tensor.n_nodes), n_jobs, progress)
        total = float(score(*listed).sum())
        if self.most <= _MOST_TO_SCAN:
            return total
        rng = np.random.default_rng(0)
        if self.unknown:
            u, v = self.pairs.oriented(*self.unknown.sample(_LEAST_LISTED, rng))
            weight = self.unknown.size / (1 if self.pairs.directed else 2) / len(u)
        else:
            u, v, weight = self.pairs.sample_non_edges(_LEAST_LISTED, rng)
        is_listed = is_among(tensor.pair_keys(u, v), np.sort(tensor.pair_keys(*listed)))
        is_rest = self.include(u, v) & ~is_listed
        return total + weight * float(score(u[is_rest], v[is_rest]).sum())

    def _shortlist(
        self, n: int, ends: np.ndarray, n_jobs: int | None, progress: bool | None
    ) -> Pairs:
        """Return all that have an end in `ends` or, if those are too many, the likeliest."""
        N = self.pairs.tensor.n_nodes
        partners = np.arange(N) if self.among is None else self.among
        few = max(_MOST_TO_SCAN, _LISTED_PER_LINK * n)
        if self.most <= min(few, 2 * len(ends) * len(partners)):
            source, target = np.hstack([np.zeros((2, 0), int), *self.listed()])
            kept = is_among(source, ends) | is_among(target, ends)
            return source[kept], target[kept]

        found = np.zeros((2, 0), int)
        enough = math.inf
        if len(ends) * len(partners) * (2 if self.pairs.directed else 1) > few:
            if self.unknown:
                ends = ends[self.unknown.symmetrised().hidden_sums(np.ones(N))[ends] > 0]
            most = max(
                _LEAST_LISTED, _LISTED_PER_LINK * n, min(self.pairs.n_edges // 2, _MOST_LISTED)
            )
            by_rule = run_here(self._cheap_rules(ends, most), "candidates", n_jobs, progress)
            found = self._both_ways(np.hstack(by_rule))
            enough = n
        n_rows = max(1, PAIRS_AT_ONCE // max(len(partners), 1))
        for first in range(0, len(ends), n_rows):  # node by node, so that none can be missed
            if found.shape[1] >= enough:
                break
            rows = ends[first : first + n_rows]
            more = np.array([np.repeat(rows, len(partners)), np.tile(partners, len(rows))])
            found = np.array(self.pairs.distinct(*np.hstack([found, self._both_ways(more)])))
        return found[0], found[1]

    def _both_ways(self, ends: np.ndarray) -> np.ndarray:
        ends = np.array(self.pairs.distinct(*np.hstack([ends, ends[::-1]])))
        return ends[:, self.include(*ends)]

    def _cheap_rules(self, ends: np.ndarray, most: int) -> list[Callable[[], np.ndarray]]:
        """Return, for each rule, a function that finds the ends of its `most` strongest pairs."""
        views = LayerContext(self.network or NetworkView(self.pairs.tensor, 0), self.pairs.layer)

        def is_wanted(u: np.ndarray, v: np.ndarray) -> np.ndarray:
            return self.include(u, v) | (self.pairs.directed and self.include(v, u))

        own, blend = views.own, views.even_blend
        walks = [[blend if self.unknown else own] * 3, [blend] * 2, [own] * 2, [blend]]
        if self.pairs.tensor.directed:  # a layer that mirrors this one has no weight in the blend
            walks.append([views.network.merged])
        attributes = self.pairs.tensor.nodes.attributes.values()
        return [
            *(partial(Walk(steps).strongest, ends, most, is_wanted) for steps in walks),
            partial(_between_hubs, own.sum(axis=1) + 0.1 * views.others.sum(axis=1), ends, most),
            *(partial(_with_equal_values, values, ends, most) for values in attributes),
        ]


def _between_hubs(strength: np.ndarray, ends: np.ndarray, most: int) -> np.ndarray:
    """The node of rank r meets the first 1 / r of a list, so the largest products are there."""
    hubs = np.argsort(-strength, kind="stable")
    own_hubs = hubs[is_among(hubs, ends)][: most // 8]
    n_partners = np.minimum(most // 8 // np.arange(1, len(own_hubs) + 1), len(hubs))
    partners = np.concatenate([hubs[:0], *(hubs[:k] for k in n_partners)])
    return np.array([np.repeat(own_hubs, n_partners), partners])


def _with_equal_values(values: Sequence[Any], ends: np.ndarray, most: int) -> np.ndarray:
    """Pair each of `ends` with a few nodes of its value, which is all that an isolated one has."""
    code = codes(values)
    order = np.argsort(code, kind="stable")
    place = np.argsort(order)[ends]
    reach = max(2, most // max(2 * len(ends), 1))
    near = order[np.clip(place[:, None] + np.arange(-reach, reach + 1), 0, len(order) - 1)]
    row, column = np.nonzero(code[near] == code[ends, None])
    return np.array([ends[row], near[row, column]])
