"""A fitted NNTuck model, and the ways to read it."""

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import networkx as nx
import numpy as np

from .._data.attributes import table_by_attribute
from .._data.layers import array_to_networkx
from .._data.nodes import Link
from .._data.query import EdgeBunch, Links, Query
from .._data.tensor import Tensor
from .._data.two_mode import impossible_pairs
from .._engine import Factors, Model, Solution, best_of, imputed, sample_layers
from .._utils.arrays import shares
from .._utils.checks import one_of, one_or_many, whole_number
from .._utils.display import ShownAsTable, Table, unused_name
from .._utils.ranking import adjusted_rand_index
from .._utils.seeds import Seed, root_seed
from ..exceptions import InputError
from ..graph import MultilayerGraph, Network
from ..similarity.coverage import Coverage
from ..similarity.features import unit_rows
from ..similarity.overlap import row_cosines

_SETTLED = 0.5  # agreement
_NEAR_EMPTY = 0.1  # of the mean layer
_NOVEL = 0.3  # of the largest part of any pattern that the chosen layers leave unexplained


@dataclass(frozen=True, eq=False, repr=False)
class NNTuckFit(ShownAsTable):
    """The result of `fit_nntuck`.

    Attributes
    ----------
    out_membership, in_membership : (N, K) arrays
        U and V, with columns that sum to 1. They are equal if the network is undirected.
    core : (C, K, K) array
        G. The cores of a dependent model sum to 1, so that Y holds the layers' sizes.
    nodes, layers : tuple
        The labels of the rows of U and V, and of Y.
    model : str
    log_likelihood : float
        ``sum A log(rate) - rate`` over the observed pairs.
    converged : bool
        False if the best start stopped at `max_iter`.
    n_iter : int
        The steps of the best start.
    agreement : float
        The mean adjusted Rand index between `communities` and those of the next best starts, or
        NaN after one start. Well below 1, the data do not settle the communities, and another
        seed will give others: lower K, or do not interpret them.
    """

    out_membership: np.ndarray
    in_membership: np.ndarray
    core: np.ndarray
    nodes: tuple[Hashable, ...]
    layers: tuple[Hashable, ...]
    model: str
    log_likelihood: float
    converged: bool
    n_iter: int
    agreement: float
    _tensor: Tensor
    _factors: Factors
    _imputed: Factors  # for the unobserved pairs
    _side_marks: Mapping[Hashable, Any] = field(default_factory=dict)  # the attribute "bipartite"

    @property
    def layer_membership(self) -> np.ndarray:
        """Y, of shape (L, C): the identity if independent, and a column of ones if redundant."""
        return np.eye(len(self.layers)) if self._factors.Y is None else self._factors.Y

    @property
    def n_communities(self) -> int:
        """K."""
        return self.core.shape[1]

    @property
    def n_layer_groups(self) -> int:
        """C, the number of cores."""
        return len(self.core)

    def predict(self, ebunch: EdgeBunch = None, *, layer: Hashable) -> Iterator[Link]:
        """Yield (u, v, Poisson rate) for `ebunch`, by default all pairs but the known edges.

        Parameters
        ----------
        ebunch : iterable of node pairs, optional
            The pairs to score, in this order.
        layer : name
            The layer whose rates are wanted.
        """
        return self._links(Query.of(self._tensor, layer, ebunch))

    def memberships(self, direction: str = "both") -> dict[Hashable, np.ndarray]:
        """Return, for each node, the share of its expected edges that each community explains.

        A node without such edges gets zeros.

        Parameters
        ----------
        direction : {"both", "out", "in"}
            Which of a node's edges count.
        """
        return dict(zip(self.nodes, shares(self._expected_edges(direction)), strict=True))

    def communities(
        self, direction: str = "both", *, layer: Hashable = None
    ) -> list[set[Hashable]]:
        """Return a partition of the nodes, as `networkx.community` takes it.

        Parameters
        ----------
        direction : {"both", "out", "in"}
            Each node goes to the community that explains most of these edges of it, in all layers.
        layer : name, optional
            Keep to the nodes of this layer's graph.

        Returns
        -------
        list of sets
            Communities that no node prefers are left out. Nodes without edges form a last set.

        Examples
        --------
        >>> M = {"all": nx.barbell_graph(4, 0), "some": nx.Graph([(0, 1), (6, 7)])}
        >>> fit = nxm.fit_nntuck(M, 2, seed=0)
        >>> nx.community.modularity(M["some"], fit.communities(layer="some"))
        0.5
        """
        best = self._community_numbers(direction)
        nodes = np.arange(len(self.nodes))
        if layer is not None:
            nodes = self._tensor.members.get(self.layers[self._tensor.layer_position(layer)], nodes)
        return [{self.nodes[i] for i in nodes[best[nodes] == k]} for k in np.unique(best[nodes])]

    def community_table(self, M: Network, attribute: Hashable, direction: str = "both") -> Table:
        """Count the nodes of each community by their value of a node attribute.

        Parameters
        ----------
        M : multilayer network
            The network whose nodes have the attribute. A fit does not keep attributes.
        attribute : name
            The node attribute whose values are counted.
        direction : {"both", "out", "in"}
            The edges that decide a node's community.

        Returns
        -------
        Table
            A row for each community, numbered as the columns of `out_membership`, and a column for
            each value, the most frequent first. Its caption gives their adjusted Rand index,
            without the nodes that have no edge, or a blank or NA for a value.

        Examples
        --------
        >>> M = [nx.karate_club_graph()]
        >>> nxm.fit_nntuck(M, 2, seed=0).community_table(M, "club").columns
        ('community', 'Mr. Hi', 'Officer')
        """
        best = self._community_numbers(direction)
        return table_by_attribute(M, self.nodes, attribute, best, self.n_communities)

    def layer_shares(self) -> Table:
        """Return Y with rows that sum to 1: the share of each layer that follows each pattern."""
        patterns = [f"pattern {c + 1}" for c in range(self.n_layer_groups)]
        return self._by_layer(patterns, shares(self.layer_membership))

    def layer_cosines(self) -> Table:
        """Return the cosines between the rows of Y: 1 where two layers mix the patterns alike."""
        return self._by_layer(self.layers, row_cosines(self.layer_membership))

    def layer_coordinates(self, reference: Iterable[Hashable] | None = None) -> Table:
        """Return ``Y inv(Y[reference])``: each layer as a combination of C reference layers.

        By default they are chosen like `representative_layers`, always with regard to the patterns.

        Parameters
        ----------
        reference : iterable of layer names, optional
            As many layers as the fit has patterns.
        """
        C = self.n_layer_groups
        names = (
            self._representatives(C, by_pattern=True)
            if reference is None
            else one_or_many(reference, self.layers)
        )
        basis = self.layer_membership[[self._tensor.layer_position(name) for name in names]]
        if len(names) != C or np.linalg.matrix_rank(unit_rows(basis)) < C:
            raise InputError(f"reference must name {C} layers that mix the patterns differently")
        return self._by_layer(names, np.linalg.solve(basis.T, self.layer_membership.T).T)

    def representative_layers(self, n: int | None = None) -> list[Hashable]:
        """Return the `n` layers, by default C, that best stand for the rest.

        Each adds the most linked pairs, as in `layers_to_keep`. If the starts agree on the fit, a
        layer whose pattern is a mere mixture of those before it waits for the others.

        Parameters
        ----------
        n : int, optional
            How many layers to return.
        """
        n = self.n_layer_groups if n is None else whole_number("n", n)
        return self._representatives(n, by_pattern=not self.agreement < _SETTLED)

    def _representatives(self, n: int, by_pattern: bool) -> list[Hashable]:
        rows = self.core if self.model == "independent" else self.layer_membership
        unexplained = unit_rows(rows.reshape(len(self.layers), -1))
        sizes = self._tensor.layer_sizes()
        coverage = Coverage(self._tensor.unweighted())
        is_filled = sizes >= _NEAR_EMPTY * sizes.mean()
        for _ in range(min(n, len(self.layers))):
            novelty = np.linalg.norm(unexplained, axis=1) * is_filled * by_pattern
            is_novel = novelty >= _NOVEL * novelty.max() if novelty.max() > 1e-6 else is_filled
            coverage.add(layer := coverage.best(is_novel))
            if novelty[layer] > 1e-6:
                direction = unexplained[layer] / novelty[layer]
                unexplained = unexplained - np.outer(unexplained @ direction, direction)
        return [self.layers[layer] for layer in coverage.chosen]

    def sample(self, seed: Seed = None) -> MultilayerGraph:
        """Draw a network from the model.

        Parameters
        ----------
        seed : int, Generator or RandomState, optional
            Makes the result repeatable.

        Returns
        -------
        MultilayerGraph
            The edge attribute ``"weight"`` holds its counts. It has the times and the sides of the
            fitted network. Every pair is drawn, so none is unobserved.
        """
        tensor = self._tensor
        rng = np.random.default_rng(root_seed(seed))
        graphs = {}
        for layer, counts in enumerate(sample_layers(self._factors, tensor.layer_is_directed, rng)):
            if impossible := impossible_pairs(tensor, layer):
                counts.data[impossible.hides(*counts.tocoo().coords)] = 0
                counts.eliminate_zeros()
            G = array_to_networkx(counts, tensor.layer_is_directed[layer], self.nodes)
            nx.set_node_attributes(G, dict(self._side_marks), "bipartite")
            graphs[self.layers[layer]] = G
        network = MultilayerGraph(graphs, times=tensor.times)
        network._is_ordered = tensor.is_ordered
        return network

    def __repr__(self) -> str:
        ending = "converged in" if self.converged else "not converged: stopped at max_iter after"
        agreement = "" if math.isnan(self.agreement) else f", starts agree at {self.agreement:.2f}"
        return (
            f"<NNTuckFit: {self.model}, K={self.n_communities}, C={self.n_layer_groups}, "
            f"log-likelihood {self.log_likelihood:,.1f}, {ending} {self.n_iter} steps{agreement}>"
        )

    def _summary(self) -> Table:
        shown = "model", "n_communities", "n_layer_groups", "log_likelihood", "converged", "n_iter"
        return Table.of_facts(
            "NNTuck fit", {name: getattr(self, name) for name in (*shown, "agreement")}
        )

    def _links(self, query: Query) -> Iterator[Link]:
        def rates(source: np.ndarray, target: np.ndarray) -> np.ndarray:
            found = self._factors.layer_rates(self._tensor, query.layer, source, target)
            hidden = query.pairs.mask.hides(source, target)
            ends = source[hidden], target[hidden]
            found[hidden] = self._imputed.layer_rates(self._tensor, query.layer, *ends)
            return found

        return Links(query, rates)

    def _community_numbers(self, direction: str) -> np.ndarray:
        edges = self._expected_edges(direction)
        return np.where(edges.any(axis=1), edges.argmax(axis=1), self.n_communities)

    def _expected_edges(self, direction: str) -> np.ndarray:
        if direction not in ("both", "out", "in") and direction in self.layers:
            raise InputError(f"name a layer by keyword, as in communities(layer={direction!r})")
        one_of("direction", direction, ("both", "out", "in"))
        return self._factors.expected_edges(direction)

    def _by_layer(self, columns: Sequence[Hashable], values: np.ndarray) -> Table:
        rows = [(name, *row) for name, row in zip(self.layers, values.tolist(), strict=True)]
        return Table((unused_name("layer", columns), *columns), rows)


def as_fit(tensor: Tensor, model: Model, solutions: Sequence[Solution]) -> NNTuckFit:
    """Report the best of some starts."""
    best = best_of(solutions)
    factors = _readable(tensor, model, imputed(best.factors, tensor.masks, keep_likelihood=True))
    others = [_readable(tensor, model, other.factors) for other in solutions if other is not best]
    return NNTuckFit(
        out_membership=factors.U,
        in_membership=factors.V,
        core=factors.G,
        nodes=tuple(tensor.nodes.labels),
        layers=tensor.layers,
        model=model.name,
        log_likelihood=best.log_likelihood,
        converged=best.converged,
        n_iter=best.n_iter,
        agreement=_agreement(factors, others),
        _tensor=tensor,
        _factors=factors,
        _imputed=imputed(best.factors, tensor.masks) if tensor.is_masked else factors,
    )


def _readable(tensor: Tensor, model: Model, factors: Factors) -> Factors:
    factors = _aligned(factors.normalised()) if tensor.directed else factors.normalised()
    return factors.with_unit_cores() if model.name == "dependent" else factors


def _agreement(best: Factors, others: Sequence[Factors]) -> float:
    if not others:
        return math.nan
    edges = [factors.expected_edges() for factors in (best, *others)]
    is_linked = edges[1].any(axis=1)
    own, *rest = (by_community[is_linked].argmax(axis=1) for by_community in edges)
    return float(np.mean([adjusted_rand_index(own, other) for other in rest]))


def _aligned(factors: Factors) -> Factors:
    """Order V's columns so that community k means much the same nodes, out and in."""
    # SciPy's sparse matching would be quicker to import, but it can loop for ever on near ties.
    from scipy.optimize import linear_sum_assignment

    overlap = np.einsum("ik,im->km", np.sqrt(factors.U), np.sqrt(factors.V))
    _, order = linear_sum_assignment(overlap, maximize=True)
    return replace(factors, V=factors.V[:, order], G=factors.G[:, :, order])
