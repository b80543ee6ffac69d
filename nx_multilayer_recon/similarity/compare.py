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
from .._data.tensor import Tensor, from_matrices
from .._engine import FitOptions, Model, n_communities_for, solve
from .._utils.checks import one_of, whole_number
from .._utils.display import ShownAsTable, Table, counted
from .._utils.memory import require_memory
from .._utils.seeds import Seed, root_seed
from ..exceptions import InputError
from ..graph import Network
from .features import Feature, named_features, node_features
from .fingerprints import simhash_matrix
from .overlap import coverage, edge_cosine, edge_jaccard, row_cosines

if TYPE_CHECKING:
    import pandas as pd

_EDGE_MEASURES = {"jaccard": edge_jaccard, "cosine": edge_cosine, "coverage": coverage}
_METHODS = ("simhash", *_EDGE_MEASURES, "degree", "nntuck")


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
    """

    matrix: np.ndarray
    layers: tuple[Hashable, ...]
    method: str
    _measure: Callable[[Any], np.ndarray]
    _data: Tensor | np.ndarray

    def __getitem__(self, pair: tuple[Hashable, Hashable]) -> float:
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise InputError("look up two layers, as in [a, b], or use most_similar(a)")
        row, column = (layer_position(name, self.layers) for name in pair)
        return float(self.matrix[row, column])

    def most_similar(self, layer: Hashable, n: int = 5) -> list[tuple[Hashable, float]]:
        """Return the `n` other layers that are most like `layer`, as (name, similarity)."""
        own = layer_position(layer, self.layers)
        row = self.matrix[own]
        order = [r for r in np.argsort(-row, kind="stable") if r != own and not np.isnan(row[r])]
        return [(self.layers[r], float(row[r])) for r in order[: whole_number("n", n, least=0)]]

    def closest_pairs(self, n: int = 5) -> list[tuple[Hashable, Hashable, float]]:
        """Return the `n` most similar pairs of layers, as (name, name, similarity)."""
        wanted = ~np.isnan(self.matrix) & ~np.eye(len(self.layers), dtype=bool)
        rows, columns = np.nonzero(wanted if self.method == "coverage" else np.triu(wanted))
        values = self.matrix[rows, columns]
        best = np.argsort(-values, kind="stable")[: whole_number("n", n, least=0)]
        return [(self.layers[rows[i]], self.layers[columns[i]], float(values[i])) for i in best]

    def chance(self, n_repeats: int = 10, *, seed: Seed = 0) -> "LayerSimilarity":
        """Return the mean similarity after the nodes of each layer are relabelled at random.

        Each layer keeps its shape and loses all connection with the others, so only similarity
        above this value is evidence of one.
        """
        rng = np.random.default_rng(root_seed(seed))
        repeats = range(whole_number("n_repeats", n_repeats))
        total = sum(self._measure(_relabelled(self._data, rng)) for _ in repeats)
        return replace(self, matrix=np.asarray(total) / n_repeats)

    def to_pandas(self) -> "pd.DataFrame":
        """Return the matrix as a DataFrame, labelled by layer."""
        import pandas as pd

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
    method: str = "simhash",
    feature: Feature = "eigenvector",
    n_bits: int | None = 4096,
    n_communities: int | None = None,
    n_layer_groups: int | None = None,
    weight: Hashable = None,
    seed: Seed = 0,
    n_jobs: int | None = None,
) -> LayerSimilarity:
    """Compare every two layers.

    Parameters
    ----------
    M : multilayer network
    method : str
        - ``"simhash"``: do the same nodes matter? See `simhash_similarity`.
        - ``"jaccard"``: shared edges over the edges of either layer.
        - ``"cosine"``: the cosine between the layers' edge weights.
        - ``"coverage"``: the share of the row layer's edges that the column layer has.
        - ``"degree"``: Pearson's correlation of the nodes' degrees.
        - ``"nntuck"``: the cosine between rows of Y in a dependent `fit_nntuck`.
    feature, n_bits
        For ``"simhash"``.
    n_communities, n_layer_groups, n_jobs
        For ``"nntuck"``. There are about sqrt(L) layer groups, and at least 2, unless given.
    weight : str, optional
        The edge attribute that holds weights. Jaccard and coverage only ask if one is above 0.

    Examples
    --------
    >>> M = {"a": nx.path_graph(4), "b": nx.cycle_graph(4), "c": nx.star_graph(3)}
    >>> nxm.layer_similarity(M, method="jaccard").most_similar("a")
    [('b', 0.75), ('c', 0.2)]
    """
    one_of("method", method, _METHODS)
    tensor, root = to_tensor(M, weight), root_seed(seed)
    L = tensor.n_layers
    require_memory(32 * L * L, f"Comparing {L:,} layers", "Select fewer layers.")
    data: Any = tensor
    measure: Callable[[Any], np.ndarray]
    if method == "simhash":
        data = node_features(M, tensor, feature)
        measure = partial(simhash_matrix, nodes=tensor.nodes.labels, n_bits=n_bits, seed=root)
    elif method == "degree":
        data, measure = named_features(tensor, "degree"), _correlations
    elif method == "nntuck":
        C = min(max(2, round(math.sqrt(L))), L) if n_layer_groups is None else n_layer_groups
        model = Model.checked(n_communities_for(tensor, n_communities, root), "dependent", C, L)
        options = FitOptions(n_init=20, max_iter=1000, tol=1e-5, n_jobs=n_jobs)
        measure = partial(_pattern_cosines, model=model, options=options, seed=root)
    else:
        measure = _EDGE_MEASURES[method]
    return LayerSimilarity(measure(data), tensor.layers, method, measure, data)


def _correlations(rows: np.ndarray) -> np.ndarray:
    varies = (rows != rows[:, :1]).any(axis=1, keepdims=True)
    return row_cosines((rows - rows.sum(axis=1, keepdims=True) / max(rows.shape[1], 1)) * varies)


def _pattern_cosines(tensor: Tensor, model: Model, options: FitOptions, seed: int) -> np.ndarray:
    Y = solve(tensor, model, options, seed).factors.with_unit_cores().Y
    assert Y is not None
    return row_cosines(Y)


def _relabelled(data: Tensor | np.ndarray, rng: np.random.Generator) -> Tensor | np.ndarray:
    if isinstance(data, np.ndarray):
        return rng.permuted(data, axis=1)

    def shuffled(matrix: sparse.csr_array) -> sparse.csr_array:
        order = rng.permutation(data.n_nodes)
        return matrix[order][:, order]

    matrices = (shuffled(data.matrix(layer)) for layer in range(data.n_layers))
    return from_matrices(matrices, data.nodes, data.layers, data.layer_is_directed)
