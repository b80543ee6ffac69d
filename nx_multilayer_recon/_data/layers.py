"""The kinds of object that can be a layer, and how a collection of them is named."""

import sys
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse

from .._utils.checks import listing, one_or_many, suggestion
from ..exceptions import InputError, LayerNotFound
from .weights import require_weights


def named_layers(layers: Any) -> dict[Hashable, Any]:
    """Return name -> NetworkX graph or square array, from a list, a dict or an (L, N, N) array."""
    if isinstance(layers, nx.Graph) or is_igraph(layers) or _is_matrix(layers):
        raise InputError(
            "expected several layers but got one graph: pass a list such as [G, H], or use "
            "nxm.from_networkx(G) if its edges carry a layer attribute"
        )
    if getattr(layers, "_is_study", False) is True:
        raise InputError(
            "this takes one network, not a Study: pass one of its networks, as in study[name]"
        )
    if hasattr(layers, "columns"):
        raise InputError("a DataFrame is no network yet: convert it with nxm.from_pandas_edgelist")
    if isinstance(layers, str | bytes) or not isinstance(layers, Iterable):
        raise InputError(
            f"expected a list or dict of graphs, not {type(layers).__name__}; "
            "to load a file, use a reader such as nxm.read_network"
        )
    if isinstance(layers, np.ndarray) and layers.ndim == 3:
        first, rows, columns = layers.shape
        if first == rows != columns:
            raise InputError(
                f"the array has the shape {layers.shape}, but the layers must come first, as in "
                "(L, N, N): pass np.moveaxis(A, -1, 0)"
            )
    pairs = layers.items() if isinstance(layers, Mapping) else enumerate(layers)
    named = {name: checked_layer(name, layer) for name, layer in pairs}
    _require_lined_up(named)
    return named


def _require_lined_up(layers: Mapping[Hashable, Any]) -> None:
    """Refuse layers that seem to have the same nodes, but would share none or the wrong ones."""
    sizes = {x.shape[0]: name for name, x in layers.items() if not isinstance(x, nx.Graph)}
    if len(sizes) > 1:
        (n, a), (m, b), *_ = sizes.items()
        raise InputError(
            f"layer {a!r} has {n} rows and layer {b!r} has {m}, so their nodes do not line up; "
            "give all matrices one size, or convert each to a graph with its own labels"
        )
    nodes = {
        name: x if isinstance(x, nx.Graph) else range(x.shape[0]) for name, x in layers.items()
    }
    example = {isinstance(next(iter(own)), str): name for name, own in nodes.items() if len(own)}
    if len(example) > 1:
        others, texts = nodes[example[False]], nodes[example[True]]
        twin = next((node for node in others if str(node) in texts and node not in texts), None)
        if twin is not None:
            raise InputError(
                f"layer {example[False]!r} has the node {twin!r} and layer {example[True]!r} has "
                f"{str(twin)!r}; give them one type, as with nx.relabel_nodes(G, str)"
            )


def checked_layer(name: Hashable, layer: Any) -> Any:
    if isinstance(layer, nx.Graph):
        return layer
    if is_igraph(layer):
        return igraph_to_networkx(layer)
    if hasattr(type(layer), "layers"):
        raise InputError(
            f"{name!r} is a whole network, not a layer. Pass one network at a time or, to a "
            "function that pools its answer over several, nxm.Study(networks)"
        )
    if not _is_matrix(layer):
        raise InputError(
            f"layer {name!r} is a {type(layer).__name__}, but a layer must be a NetworkX graph, "
            "an igraph graph or an adjacency matrix as a SciPy or NumPy array"
        )
    if layer.shape[0] != layer.shape[1]:
        raise InputError(f"layer {name!r} has the shape {layer.shape}, which is not square")
    if layer.dtype.kind not in "biuf":
        raise InputError(f"layer {name!r} holds {layer.dtype} values, not real numbers")
    if sparse.issparse(layer) and not _has_sound_indices(layer):
        raise InputError(f"layer {name!r} is a damaged sparse array: an index is out of range")
    return layer


def _has_sound_indices(matrix: Any) -> bool:
    """SciPy trusts these arrays, and a wrong one makes it read or write outside its memory."""

    def are_below(indices: np.ndarray, size: int) -> bool:
        return not len(indices) or (indices.min() >= 0 and indices.max() < size)

    N = matrix.shape[0]
    if matrix.format == "coo":
        return all(len(ends) == len(matrix.data) and are_below(ends, N) for ends in matrix.coords)
    if matrix.format == "lil":
        rows = zip(matrix.rows, matrix.data, strict=True)
        return all(len(row) == len(values) and are_below(np.array(row), N) for row, values in rows)
    if matrix.format not in ("csr", "csc", "bsr"):
        return True
    block_rows, block_columns = getattr(matrix, "blocksize", (1, 1))
    pointers = matrix.indptr
    return (
        len(pointers) == N // block_rows + 1
        and pointers[0] == 0
        and bool((pointers[1:] >= pointers[:-1]).all())
        and pointers[-1] <= min(len(matrix.indices), len(matrix.data))
        and are_below(matrix.indices[: pointers[-1]], N // block_columns)
    )


def layer_position(layer: Any, names: Collection[Hashable]) -> int:
    """Return the position of a layer, or raise an error that suggests the nearest name."""
    if isinstance(layer, Hashable) and layer in names:
        return list(names).index(layer)
    known = f"The layers are {listing(names)}." if names else "The network has no layers."
    raise LayerNotFound(
        f"there is no layer {layer!r:.80}{suggestion(str(layer)[:80], names)} {known}"
    )


def layer_positions(layers: Any, names: Collection[Hashable]) -> list[int]:
    return [layer_position(layer, names) for layer in one_or_many(layers, names)]


def as_sparse(matrix: Any) -> sparse.csr_array:
    """Return a private copy without repeated entries, stored zeros or masked values."""
    if np.ma.isMaskedArray(matrix):
        matrix = matrix.filled(0)
    copy = sparse.csr_array(matrix.astype(float), copy=False)
    copy.sum_duplicates()
    copy.eliminate_zeros()
    return copy


def symmetric_part(matrix: sparse.csr_array) -> sparse.csr_array:
    """Remove the rounding errors of an undirected layer."""
    return matrix.minimum(matrix.T)


def array_to_networkx(
    matrix: Any, directed: bool, nodes: Sequence[Hashable] | None = None, name: Hashable = 0
) -> nx.Graph:
    nodes = range(matrix.shape[0]) if nodes is None else nodes
    matrix = as_sparse(matrix)
    require_weights(matrix, nodes, name)
    entries = sparse.coo_array(matrix if directed else sparse.triu(symmetric_part(matrix)))
    source, target = (map(nodes.__getitem__, ends.tolist()) for ends in entries.coords)
    G = empty_graph(directed)
    G.add_nodes_from(nodes)
    G.add_weighted_edges_from(zip(source, target, entries.data.tolist(), strict=True))
    return G


def is_igraph(graph: Any) -> bool:
    igraph = sys.modules.get("igraph")  # whoever holds such a graph has imported it
    return igraph is not None and isinstance(graph, igraph.Graph)


def igraph_to_networkx(graph: Any) -> nx.Graph:
    """Label the vertices by their "name" attribute if they have one, else by position."""
    named_by = next((key for key in ("_nx_name", "name") if key in graph.vs.attributes()), None)
    labels = graph.vs[named_by] if named_by else range(graph.vcount())
    if None in labels or len(set(labels)) < len(labels):
        raise InputError("the vertices of an igraph layer must all have different names, or none")

    def attributes(item: Any, label_key: str | None) -> dict[str, Any]:
        return {k: v for k, v in item.attributes().items() if v is not None and k != label_key}

    G = empty_graph(graph.is_directed(), graph.has_multiple())
    G.add_nodes_from((labels[vertex.index], attributes(vertex, named_by)) for vertex in graph.vs)
    G.add_edges_from(
        (labels[edge.source], labels[edge.target], attributes(edge, None)) for edge in graph.es
    )
    return G


def empty_graph(directed: bool, multigraph: bool = False) -> nx.Graph:
    if multigraph:
        return nx.MultiDiGraph() if directed else nx.MultiGraph()
    return nx.DiGraph() if directed else nx.Graph()


def _is_matrix(layer: Any) -> bool:
    return (sparse.issparse(layer) or isinstance(layer, np.ndarray)) and layer.ndim == 2


def with_attributes(G: nx.Graph, attributes: Mapping[Hashable, Mapping[Any, Any]]) -> nx.Graph:
    """Return `G` or, if its nodes lack some of these attributes, a copy that has them."""
    lacking = [
        (node, {**attributes[node], **own})
        for node, own in G.nodes(data=True)
        if attributes.get(node, {}).keys() - own.keys()
    ]
    if lacking:
        G = G.copy()
        G.add_nodes_from(lacking)
    return G
