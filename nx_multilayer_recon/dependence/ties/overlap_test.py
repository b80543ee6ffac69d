"""The score test of two layers' overlap, given each one's degree model.

With A and B the layers and P and Q their models, the statistic is ``sum (A - P)(B - Q)`` over the
pairs that both observe. Its mean is 0 if either layer follows its model, whatever the other is
like, and small errors in the models cancel. Its tail allows for clumps of ties.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..._data.tensor import Tensor
from ..._data.two_mode import on_possible_pairs
from ..._kernels.layout import DegreeTables, OverlapScratch
from ..._utils.arrays import divided
from ..._utils.parallel import Workers
from ...similarity.overlap import products_both_ways, products_by_pair, shared_edge_counts
from .clumps import clumpiness
from .degree_model import DegreeModel, fit_degree_model


class Overlap(NamedTuple):
    """One layer against some others."""

    observed: np.ndarray
    expected: np.ndarray
    pvalues: np.ndarray


@dataclass(frozen=True)
class OverlapTest:
    """Arrays over two layers have a first axis for the second layer as it is, and reversed."""

    n_nodes: int
    is_directed: np.ndarray
    models: DegreeTables
    shared: np.ndarray  # (2, L, L): the ordered pairs that both layers link
    listed_products: np.ndarray  # (2, L, L, 2): z_a . z_b, for means and variances
    reciprocity: np.ndarray  # of each layer: how a pair's residual correlates with its reverse's
    clumpiness: np.ndarray  # of each layer

    @classmethod
    def of(
        cls, tensor: Tensor, community: np.ndarray, n_jobs: int | None, progress: bool | None
    ) -> "OverlapTest":
        """Fit each unweighted layer. `community` has a row for senders and one for receivers."""
        N, L = tensor.n_nodes, tensor.n_layers
        workers = Workers((on_possible_pairs(tensor), community), n_jobs, progress, here=True)
        fitted = list(workers.map(_fitted_layer, range(L), "degree models"))
        models = _packed(fitted)

        if tensor.directed:
            shared = shared_edge_counts(tensor)
        else:  # one half of the matrices tells all
            shared = np.array([2 * products_by_pair(tensor)] * 2)
        listed_products = np.stack([shared, np.zeros(shared.shape)], axis=-1)
        if not models.is_edge.all():  # hidden pairs are listed too
            layer = np.repeat(np.arange(L), np.diff(models.first_entry))
            source, target = models.ends.T
            for moment, values in enumerate(models.listed.T):
                products = products_both_ways(layer, source, target, values, L, N)
                listed_products[..., moment] = products
        is_directed = np.array(tensor.layer_is_directed)
        clumps = np.array([each.clumpiness for each in fitted])
        test = cls(N, is_directed, models, shared, listed_products, np.ones(L), clumps)
        return replace(test, reciprocity=test._reciprocities())

    def overlap(self, a: int, others: np.ndarray, reverse: bool = False) -> Overlap:
        """Test whether layer `a` shares more edges with each of the others than expected."""
        excess, variance = self._moments(a, others, reverse, self._scratch()).T
        observed = self.shared[int(reverse), a, others]
        expected = np.maximum(observed - excess, 0)
        # Where both layers return their ties, shared edges come in twos.
        lump = 1 + self.reciprocity[a] * self.reciprocity[others]
        # Clumps in both layers give the overlap an excess kurtosis of up to this much.
        kurtosis = 12 * self.clumpiness[a] * self.clumpiness[others]
        pvalues = _upper_tail((observed - expected) / lump, variance / lump, kurtosis)
        n_ways = np.where(self.is_directed[a] | self.is_directed[others], 1, 2)
        return Overlap(observed / n_ways, expected / n_ways, np.where(observed > 0, pvalues, 1))

    def _moments(
        self, a: int, others: np.ndarray, reverse: bool, scratch: OverlapScratch
    ) -> np.ndarray:
        """Return the statistic, and the variance that it has if ordered pairs are independent."""
        from ..._kernels.overlaps import add_model_products

        moments = self.listed_products[int(reverse), a, others]
        add_model_products(self.models, a, others.astype(np.int64), int(reverse), scratch, moments)
        return moments

    def _reciprocities(self) -> np.ndarray:
        found = np.ones(len(self.is_directed))
        scratch = self._scratch()
        for layer in np.flatnonzero(self.is_directed).tolist():
            itself = np.array([layer])
            squares = self._moments(layer, itself, False, scratch)[0, :1]
            with_reverse = self._moments(layer, itself, True, scratch)[0, :1]
            found[layer] = divided(with_reverse, squares)[0]
        return np.clip(found, 0, 1)

    def _scratch(self) -> OverlapScratch:
        return OverlapScratch(
            place=np.full((2, 2, self.n_nodes), -1),
            joint=np.zeros((2, self.n_nodes, 3), np.int64),
            slot=np.zeros(len(self.models.cells) + 1, np.int64),
        )


def _upper_tail(excess: np.ndarray, variance: np.ndarray, kurtosis: np.ndarray) -> np.ndarray:
    """Return the mid-p value of a shifted negative binomial count with this variance.

    Without clumps it is a Poisson count: sparse layers share few edges by chance, and there a
    normal tail would be far too thin. With them it nears a chi-square, and the root of `kurtosis`
    is added to its skewness.
    """
    from scipy.special import betainc

    variance = np.maximum(variance, 1e-3)
    odds = np.maximum(np.sqrt(kurtosis * variance) / 2, 1e-6)  # variance / mean - 1
    mean = variance / (1 + odds)
    count = np.maximum(excess + mean, 1e-9)
    at_least = betainc(count, mean / odds, odds / (1 + odds))
    more = betainc(count + 1, mean / odds, odds / (1 + odds))
    return (at_least + more) / 2


class _FittedLayer(NamedTuple):
    model: DegreeModel
    edges: np.ndarray  # (n, 2), with an undirected edge both ways
    hidden: np.ndarray  # the same for the single pairs that are unobserved
    clumpiness: float


def _fitted_layer(network: tuple[Tensor, np.ndarray], layer: int) -> _FittedLayer:
    tensor, community = network
    mask = tensor.masks[layer]
    entries = tensor.entries_of(layer)
    edges = np.column_stack([tensor.source[entries], tensor.target[entries]])
    if not tensor.directed:
        edges = np.vstack([edges, edges[:, ::-1]])
    model = fit_degree_model(edges[:, 0], edges[:, 1], mask, community)
    hidden = np.column_stack(np.divmod(mask.pairs, max(mask.n_nodes, 1)))

    # A two-mode layer is read from one side, or its sides would pass for one more pattern.
    one_way = edges
    side = tensor.sides.get(tensor.layers[layer])
    if side is not None:
        is_forwards = (side[edges[:, 0]] == 0) | (side[edges[:, 1]] == 1)
        one_way = max(edges[is_forwards], edges[~is_forwards], key=len)
    return _FittedLayer(model, edges, hidden, clumpiness(*one_way.T))


def _packed(layers: list[_FittedLayer]) -> DegreeTables:
    """Lay all models out in a few flat arrays.

    A layer lists its edges and its hidden single pairs. A hidden pair is listed with the values
    of its cell, so that its residual and its variance both come to 0.
    """
    nodes = []
    places = []
    cells = []
    ends = []
    listed = []
    is_edge = []
    first_cell = 0
    for model, edges, hidden, _ in layers:
        variance = model.probability * (1 - model.probability)
        table = np.stack([model.probability, variance], axis=-1)
        row_place = first_cell + model.senders.number * len(model.receivers)
        for classes, place in (model.senders, row_place), (model.receivers, model.receivers.number):
            by_class = np.argsort(place, kind="stable")
            nodes.append(classes.nodes[by_class])
            places.append(place[by_class])
        cells.append(table.reshape(-1, 2))
        first_cell += model.probability.size

        row = model.senders.of(hidden[:, 0])
        column = model.receivers.of(hidden[:, 1])
        has_cell = (row >= 0) & (column >= 0)
        hidden_cells = table[row[has_cell], column[has_cell]]
        ends.append(np.vstack([edges, hidden[has_cell]]))
        listed.append(np.vstack([np.tile([1.0, 0.0], (len(edges), 1)), hidden_cells]))
        is_edge.append(np.arange(len(ends[-1])) < len(edges))
    return DegreeTables(
        first_node=np.cumsum([0, *map(len, nodes)]),
        node=np.concatenate(nodes, dtype=np.int64),
        place=np.concatenate(places, dtype=np.int64),
        cells=np.concatenate(cells),
        first_entry=np.cumsum([0, *map(len, ends)]),
        ends=np.concatenate(ends, dtype=np.int32),
        listed=np.concatenate(listed),
        is_edge=np.concatenate(is_edge, dtype=float),
    )
