"""All layers compared with each other, by any measure, and what chance would give."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from .._data.conversion import to_tensor
from .._data.layers import layer_position
from .._data.mask import Mask
from .._data.tensor import Tensor, from_matrices
from .._data.unobserved import Missing
from .._engine import FitOptions, Model, n_communities_for, solve
from .._utils.arrays import common_refinement, divided
from .._utils.checks import one_of, require_extra, whole_number
from .._utils.display import RowList, ShownAsTable, Table, counted
from .._utils.memory import require_memory
from .._utils.seeds import Seed, steady_seed
from ..exceptions import InputError
from ..graph import Network, rereadable
from .features import ROBUST, Feature, named_features, node_features
from .fingerprints import simhash_matrix
from .overlap import coverage, edge_cosine, edge_jaccard, row_cosines
from .von_neumann import von_neumann_distances

if TYPE_CHECKING:
    import pandas as pd

_EDGE_MEASURES = {"jaccard": edge_jaccard, "cosine": edge_cosine, "coverage": coverage}
SIMILARITY_METHODS = (
    "robust_simhash",
    "simhash",
    *_EDGE_MEASURES,
    "degree",
    "nntuck",
    "von_neumann",
)


@dataclass(frozen=True, eq=False, repr=False)
class LayerSimilarity(ShownAsTable):
    """The similarity of each two layers. ``result[a, b]`` looks one up by the layers' names.

    Attributes
    ----------
    matrix : (L, L) array
        NaN where the measure is undefined, as it mostly is for a layer without edges.
    layers : tuple
        The names of its rows and columns.
    method : str
    spread : (L, L) array or None
        In the result of `chance`, the standard deviation over the repeats.
    """

    matrix: np.ndarray
    layers: tuple[Hashable, ...]
    method: str
    _measure: Callable[[Any], np.ndarray]
    _data: Tensor | np.ndarray  # or features, as (L, sides, N)
    _kind: np.ndarray  # nodes of one kind are observed about alike
    _sizes: np.ndarray
    spread: np.ndarray | None = None

    def __getitem__(self, pair: tuple[Hashable, Hashable]) -> float:
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise InputError("look up two layers, as in [a, b], or use most_similar(a)")
        row, column = (layer_position(name, self.layers) for name in pair)
        return float(self.matrix[row, column])

    def most_similar(self, layer: Hashable, n: int = 5) -> list[tuple[Hashable, float]]:
        """Return the `n` other layers that are most like `layer`, as (name, similarity).

        Parameters
        ----------
        layer : name
            The layer to compare with the others.
        n : int
            How many layers to return.
        """
        own = layer_position(layer, self.layers)
        row = self.matrix[own]
        order = [r for r in np.argsort(-row, kind="stable") if r != own and not np.isnan(row[r])]
        best = order[: whole_number("n", n, least=0)]
        return RowList([(self.layers[r], float(row[r])) for r in best], ("layer", "similarity"))

    def closest_pairs(self, n: int = 5) -> list[tuple[Hashable, Hashable, float]]:
        """Return the `n` most similar pairs of layers, as (name, name, similarity).

        Parameters
        ----------
        n : int
            How many pairs to return.
        """
        wanted = ~np.isnan(self.matrix) & ~np.eye(len(self.layers), dtype=bool)
        rows, columns = np.nonzero(wanted if self.method == "coverage" else np.triu(wanted))
        values = self.matrix[rows, columns]
        best = np.argsort(-values, kind="stable")[: whole_number("n", n, least=0)]
        pairs = [(self.layers[rows[i]], self.layers[columns[i]], float(values[i])) for i in best]
        return RowList(pairs, ("layer", "other", "similarity"))

    def chance(self, n_repeats: int = 10, *, seed: Seed = None) -> "LayerSimilarity":
        """Return the mean similarity after the nodes of each layer are relabelled at random.

        Each layer keeps its shape and loses all connection with the others. Nodes without any
        edge stay where they are, and those of a two-mode layer stay on their side. It is a
        baseline, not a test: the same hubs are enough to beat it, and so is being the closest of
        many pairs. `shared_ties` allows for both.

        Parameters
        ----------
        n_repeats : int
            How many relabellings to average.
        seed : int, Generator or RandomState, optional
            For the relabellings. No seed means 0.
        """
        rng = np.random.default_rng(steady_seed(seed))
        repeats = range(whole_number("n_repeats", n_repeats))
        total, squares = np.zeros((2, *self.matrix.shape))
        for _ in repeats:
            values = self._measure(_relabelled(self._data, self._kind, rng))
            total = total + values
            squares = squares + values**2
        variance = divided(squares - total**2 / n_repeats, np.array(n_repeats - 1), np.nan)
        return replace(self, matrix=total / n_repeats, spread=np.sqrt(np.maximum(variance, 0)))

    def to_pandas(self) -> "pd.DataFrame":
        """Return the matrix as a DataFrame, labelled by layer."""
        pd = require_extra("pandas", "pandas")
        names = pd.Index(self.layers, tupleize_cols=False)
        return pd.DataFrame(self.matrix, index=names, columns=names, copy=True)

    def __repr__(self) -> str:
        return f"<LayerSimilarity: {self.method}, {counted(len(self.layers), 'layer')}>"

    def __str__(self) -> str:
        return str(self._summary())

    def _summary(self) -> Table:
        values = self.matrix.round(3).tolist()
        rows = [(name, *row) for name, row in zip(self.layers, values, strict=True)]
        return Table(("", *self.layers), rows, f"Layer similarity ({self.method})")


def layer_similarity(
    M: Network,
    *,
    method: str = "robust_simhash",
    feature: Feature | None = None,
    n_bits: int | None = 4096,
    n_communities: int | None = None,
    n_layer_groups: int | None = None,
    missing: Missing = None,
    weight: Hashable = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> LayerSimilarity:
    """Compare every two layers.

    Parameters
    ----------
    M : multilayer network or Study
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
        A `Study` gives the pooled answer, as a `StudySimilarity`.
    method : str
        - ``"robust_simhash"``: do the same nodes matter, as senders and as receivers?
        - ``"simhash"``: the paper's version, which one clique can capture. See `simhash`.
        - ``"jaccard"``: shared edges over the edges of either layer.
        - ``"cosine"``: the cosine between the layers' edge weights.
        - ``"coverage"``: the share of the row layer's edges that the column layer has.
        - ``"degree"``: Pearson's correlation of the nodes' degrees.
        - ``"nntuck"``: the cosine between rows of Y in a dependent `fit_nntuck`.
        - ``"von_neumann"``: 1 less the Jensen-Shannon distance between the layers' Laplacians.
    feature : str or callable, optional
        Replaces the centrality of either SimHash: "degree", "pagerank", "betweenness", or a
        function from a graph to a dict.
    n_bits : int or None
        The length of the fingerprints. None gives the value that they estimate.
    n_communities : int, optional
        K, for "nntuck". By default it is counted from the data.
    n_layer_groups : int, optional
        For "nntuck": by default about sqrt(L), and at least 2.
    missing : Unobserved, optional
        Pairs that nobody looked at: see `unobserved`. Layers are compared on the pairs that all
        of them observe.
    weight : str, optional
        The edge attribute that holds weights. Jaccard and coverage only ask if one is above 0.
    seed : int, Generator or RandomState, optional
        Chooses the random draws. No seed means 0.
    n_jobs : int, optional
        The number of threads, or -1 for all cores. It never changes the result.
    progress : bool, optional
        For a Study: whether to show a bar. By default a terminal or notebook gets one when slow.

    Returns
    -------
    LayerSimilarity
        An L x L matrix by name. Judge it beside its `LayerSimilarity.chance`.

    See Also
    --------
    shared_ties : Tests whether layers share more ties than chance gives.
    group_layers : Clusters the layers.
    draw_similarity : The result as a heat map.

    References
    ----------
    Kuang and Scoglio, "Layer reconstruction and missing link prediction of a multilayer network
    with maximum a posteriori estimation", Phys. Rev. E 104, 024301 (2021).

    De Domenico, Nicosia, Arenas and Latora, "Structural reducibility of multilayer networks", Nat.
    Commun. 6, 6864 (2015).

    Examples
    --------
    >>> M = {"a": nx.path_graph(4), "b": nx.cycle_graph(4), "c": nx.star_graph(3)}
    >>> nxm.layer_similarity(M, method="jaccard").most_similar("a")
    [('b', 0.75), ('c', 0.2)]
    """
    one_of("method", method, SIMILARITY_METHODS)
    M = rereadable(M)
    tensor = to_tensor(M, weight, missing)
    root = steady_seed(seed)
    tensor.require_joint_edges()
    tensor = tensor if method == "nntuck" else tensor.jointly_observed()
    L = tensor.n_layers
    require_memory(32 * L * L, f"Comparing {L:,} layers", "Select fewer layers.")
    observed = _observed_by_all(tensor)
    kind = _kinds_of_node(tensor, observed)
    data: Any = tensor
    measure: Callable[[Any], np.ndarray]
    if method.endswith("simhash"):
        feature = feature or ("eigenvector" if method == "simhash" else ROBUST)
        data = node_features(M, tensor, feature).reshape(L, 1 + (feature == ROBUST), -1)
        measure = partial(_simhash, nodes=tensor.nodes.labels, n_bits=n_bits, seed=root)
    elif method == "von_neumann":
        measure = partial(_von_neumann, n_jobs=n_jobs)
    elif method == "degree":
        data = named_features(tensor, "degree")[:, None]
        measure = partial(_correlations, exposure=observed.sum(axis=0))
    elif method == "nntuck":
        C = min(max(2, round(math.sqrt(L))), L) if n_layer_groups is None else n_layer_groups
        model = Model.checked(n_communities_for(tensor, n_communities, root), "dependent", C, L)
        options = FitOptions(n_init=20, max_iter=1000, tol=1e-5, n_jobs=n_jobs)
        measure = partial(_pattern_cosines, model=model, options=options, seed=root)
    else:
        measure = _EDGE_MEASURES[method]
    is_seen = [mask.observed_share > 0 for mask in tensor.masks]
    matrix = np.where(np.outer(is_seen, is_seen), measure(data), np.nan)
    return LayerSimilarity(matrix, tensor.layers, method, measure, data, kind, tensor.layer_sizes())


def _simhash(features: np.ndarray, **options: Any) -> np.ndarray:
    return simhash_matrix(features.reshape(len(features), -1), **options)


def _von_neumann(tensor: Tensor, n_jobs: int | None) -> np.ndarray:
    return 1 - von_neumann_distances(tensor, n_jobs)


def _correlations(features: np.ndarray, exposure: np.ndarray) -> np.ndarray:
    """Correlate degrees per observed pair, over the nodes that have any such pair."""
    rows = features[:, 0, exposure > 0] / exposure[exposure > 0]
    varies = (rows != rows[:, :1]).any(axis=1, keepdims=True)
    return row_cosines((rows - rows.sum(axis=1, keepdims=True) / max(rows.shape[1], 1)) * varies)


def _observed_by_all(tensor: Tensor) -> np.ndarray:
    """Return the share of each node's pairs, out and in, that every layer observes."""
    mask = Mask.union([Mask.empty(tensor.n_nodes), *tensor.partial_masks()])
    return np.array([mask.observed_shares(), mask.transposed().observed_shares()])


def _kinds_of_node(tensor: Tensor, observed: np.ndarray) -> np.ndarray:
    """Group the nodes that may trade labels: linked, of one side, and observed about as much.

    If isolated nodes took part, any two layers that leave them out would seem related.
    """
    is_linked = np.zeros(tensor.n_nodes, int)
    is_linked[tensor.source] = 1
    is_linked[tensor.target] = 1
    tenths_observed = (10 * observed).round().astype(int)
    sides = {id(side): side for side in tensor.sides.values()}.values()
    kind, _ = common_refinement([is_linked, *tenths_observed, *sides], tensor.n_nodes)
    return kind


def _pattern_cosines(tensor: Tensor, model: Model, options: FitOptions, seed: int) -> np.ndarray:
    Y = solve(tensor, model, options, seed).factors.with_unit_cores().Y
    assert Y is not None
    return row_cosines(Y)


def _relabelled(data: Tensor | np.ndarray, kind: np.ndarray, rng: np.random.Generator) -> Any:
    """Shuffle each layer's nodes, among those of one `kind`."""

    def order() -> np.ndarray:
        shuffled = np.empty(len(kind), int)
        shuffled[np.argsort(kind, kind="stable")] = np.lexsort((rng.random(len(kind)), kind))
        return shuffled

    if isinstance(data, np.ndarray):
        return np.array([sides[:, order()] for sides in data])

    def shuffled(matrix: sparse.csr_array) -> sparse.csr_array:
        nodes = order()
        return matrix[nodes][:, nodes]

    matrices = (shuffled(data.matrix(layer)) for layer in range(data.n_layers))
    return from_matrices(matrices, data.nodes, data.layers, data.layer_is_directed).hiding(
        data.masks
    )
