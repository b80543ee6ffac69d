"""Ways to set edges aside for an evaluation: what a predictor sees, and what it must find."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from ..._data.folds import N_GROUPS, gap_masks, hiding_in
from ..._data.mask import Mask
from ..._data.pairs import LayerPairs
from ..._data.tensor import Tensor
from ..._data.two_mode import impossible_pairs
from ...exceptions import InputError
from ...graph import MultilayerGraph
from ...similarity.derived import Derived
from ..deletion import peripheral_edges, tied_to, without_edges
from ..negatives import Negatives, sample_negatives

SCHEMES = "edge", "periphery", "pair", "tube", "node", "forecast"

_MOST_SINGLE_NODES = 350  # more nodes hide their pairs in blocks between groups
_MOST_DRAWS = 100


class Split(NamedTuple):
    seen: Tensor
    hidden: np.ndarray  # 2 x n edges
    negatives: Negatives
    truth: LayerPairs  # whose non-edges are the rivals of the hidden edges
    under: Mask | None = None  # where the rivals must lie
    missing_share: float | None = None

    @property
    def has_all_rivals(self) -> bool:
        """Whether the negatives are all the non-edges in question, and no mere sample."""
        return bool((self.negatives.sample_weight == 1).all())


@dataclass(frozen=True)
class Splitter:
    whole: Tensor  # as it was given
    pairs: LayerPairs  # of the layer, with its impossible pairs masked
    scheme: str
    fraction: float
    max_non_edges: int
    derived: list[Derived]  # layers that lose an edge together
    later: np.ndarray | None = None  # the edges of `test`

    def draw(self, rng: np.random.Generator) -> Split:
        if self.later is not None:
            return self._against_later_edges(self.later, rng)
        if self.scheme == "forecast":
            return self._whole_slice(rng)
        if self.scheme in ("edge", "periphery"):
            return self._deleted(rng)
        return self._masked(rng)

    def _deleted(self, rng: np.random.Generator) -> Split:
        pairs = self.pairs
        edges = np.array(pairs.edges)
        n_hidden = max(1, round(self.fraction * pairs.n_edges))
        if self.scheme == "periphery":
            hidden = edges[:, peripheral_edges(self.whole, edges, n_hidden, 1.0, rng)]
        else:
            hidden = edges[:, rng.choice(pairs.n_edges, n_hidden, replace=False)]
        seen = without_edges(self.whole, pairs.layer, hidden, self.derived)
        share = n_hidden / pairs.n_edges if n_hidden < pairs.n_edges else None
        return Split(
            seen, hidden, sample_negatives(pairs, self.max_non_edges, rng), pairs, None, share
        )

    def _masked(self, rng: np.random.Generator) -> Split:
        pairs = self.pairs
        N = self.whole.n_nodes
        tied = sorted(tied_to(self.derived, pairs.layer))
        layers = range(self.whole.n_layers) if self.scheme == "tube" else tied
        shape = "node" if self.scheme == "node" else "both ways"
        edges = np.array(pairs.edges)
        sample = sample_negatives(pairs, int(self.max_non_edges / max(self.fraction, 0.2)), rng)
        for _ in range(_MOST_DRAWS):
            (mask,) = gap_masks(
                shape, N, [self.fraction], N if N <= _MOST_SINGLE_NODES else N_GROUPS, rng
            )
            is_hidden = mask.hides(*edges)
            is_under = mask.hides(sample.source, sample.target)
            if is_hidden.any() and is_under.any():
                negatives = Negatives(*(values[is_under] for values in sample))
                return Split(
                    hiding_in(self.whole, layers, mask), edges[:, is_hidden], negatives, pairs, mask
                )
        raise InputError("what is hidden must hold both edges and non-edges; raise fraction")

    def _whole_slice(self, rng: np.random.Generator) -> Split:
        """The predictor sees the slices before the layer, and the layer itself without any edge."""
        pairs = self.pairs
        past = self.whole.select(np.arange(pairs.layer + 1))
        negatives = sample_negatives(pairs, self.max_non_edges, rng)
        return Split(past.keep(past.layer < pairs.layer), np.array(pairs.edges), negatives, pairs)

    def _against_later_edges(self, later: np.ndarray, rng: np.random.Generator) -> Split:
        """The later edges' rivals are the other non-edges or, where they lie, the unknown pairs."""
        pairs = self.pairs
        unknown = self.whole.masks[pairs.layer]
        under = unknown if unknown.hides(*later).all() else None
        truth = _with_edges(pairs, later, is_all_observed=bool(unknown.hides(*later).any()))
        sample = sample_negatives(truth, self.max_non_edges, rng)
        if under:
            is_under = under.hides(sample.source, sample.target)
            sample = Negatives(*(values[is_under] for values in sample))
        if not len(sample.source):
            raise InputError("there is no non-edge left to rank the edges of test among")
        return Split(
            self.whole,
            later,
            sample,
            truth,
            under,
            later.shape[1] / truth.n_edges if pairs.n_edges else None,
        )


def _with_edges(pairs: LayerPairs, edges: np.ndarray, is_all_observed: bool) -> LayerPairs:
    tensor = pairs.with_edges(*edges)
    masks = list(tensor.masks)
    if is_all_observed:
        masks[pairs.layer] = impossible_pairs(tensor, pairs.layer)
    return LayerPairs(replace(tensor, masks=tuple(masks)), pairs.layer)


def later_edges(test: Any, pairs: LayerPairs, layer: Hashable) -> np.ndarray:
    """Return the edges of `test` that are new: from a graph, a multilayer network, or pairs."""
    if isinstance(test, MultilayerGraph | Mapping):
        test = MultilayerGraph(test).select([layer]).layers[layer]
    if isinstance(test, nx.Graph):
        test = (test.to_directed(as_view=True) if pairs.directed else test).edges()
    if not isinstance(test, Iterable):
        raise InputError(f"test must be a graph or an iterable of node pairs, not {test!r:.80}")
    try:
        ends = np.array(pairs.distinct(*pairs.tensor.nodes.pair_positions(test, "test")))
    except nx.NodeNotFound as error:
        raise nx.NodeNotFound(
            f"{error} Leave its edges out of test, or declare it with "
            "nxm.MultilayerGraph(M, nodes=...)."
        ) from None
    ends = ends[:, ~pairs.is_edge(*ends)]
    if not ends.shape[1]:
        raise InputError(f"test has no edge that layer {layer!r} lacks")
    return ends
