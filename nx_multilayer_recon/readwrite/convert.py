"""From NetworkX, pandas, igraph, SciPy and NumPy."""

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any

import networkx as nx

from .._data.direction import layer_directions
from .._data.layers import (
    array_to_networkx,
    empty_graph,
    igraph_to_networkx,
    is_igraph,
    named_layers,
)
from .._data.unobserved import masked_entries, own_mask
from ..exceptions import InputError
from ..graph import MultilayerGraph
from .calls import reader
from .columns import Column
from .containers import Frame
from .design import unpacked, with_design_of_graph, with_design_of_igraphs
from .order import as_listed
from .slices import Every
from .tables import TableOptions, read_table

if TYPE_CHECKING:
    import pandas as pd

LAYER_LIST = "layers_by_{}"


def from_networkx(G: nx.Graph, *, layer: Hashable = "layer") -> MultilayerGraph:
    """Split a graph into layers by the edge attribute `layer`, keeping all other attributes.

    Parameters
    ----------
    G : NetworkX graph or multigraph
        All layers in one.
    layer : str
        The edge attribute that names the layer.

    Returns
    -------
    MultilayerGraph

    See Also
    --------
    to_networkx : The way back.
    MultilayerGraph : Takes a graph for each layer.

    Examples
    --------
    >>> G = nx.Graph([("Ann", "Bo", {"layer": "work"}), ("Bo", "Cy", {"layer": "lunch"})])
    >>> list(nxm.from_networkx(G).layers)
    ['work', 'lunch']
    """
    if not isinstance(G, nx.Graph):
        raise InputError(f"expected one NetworkX graph, not {type(G).__name__}")
    is_directed = dict(unpacked(G.graph.get(LAYER_LIST.format(layer), "[]")))
    edges: dict[Hashable, list[Any]] = {name: [] for name in is_directed}
    for u, v, data in G.edges(data=True):
        if layer not in data:
            raise InputError(f"the edge ({u!r}, {v!r}) has no attribute {layer!r}; pass layer=")
        rest = {name: value for name, value in data.items() if name != layer}
        edges.setdefault(data[layer], []).append((u, v, rest))
    layers = {}
    for name, listed in edges.items():
        H = empty_graph(G.is_directed(), multigraph=True)
        H.add_edges_from(listed)  # which numbers each pair's edges from 0
        if G.is_directed() and not is_directed.get(name, True):
            H = H.to_undirected()  # so the two ways of an edge have the same key, and merge
        layers[name] = simplest(H)
        layers[name].add_nodes_from([(node, G.nodes[node]) for node in H])
    network = MultilayerGraph(layers, nodes=dict(G.nodes(data=True)))
    network = with_design_of_graph(network, G.graph, bool(is_directed))
    return network if is_directed else as_listed(network, [layer])


def simplest(G: nx.Graph) -> nx.Graph:
    """Keep a multigraph only if it has parallel edges."""
    simple = nx.DiGraph(G) if G.is_directed() else nx.Graph(G)
    return simple if simple.size() == G.size() else G


@reader
def from_pandas_edgelist(
    frame: "pd.DataFrame",
    *,
    source: Column = None,
    target: Column = None,
    layer: Column = None,
    weight: Column = None,
    reporter: Column = None,
    layers: Iterable[Column] | None = None,
    directed: bool | None = None,
    ignore_case: bool | None = None,
    drop_interlayer: bool = False,
    unknown: Any = (),
    time: Column = None,
    every: Every = None,
    two_mode: bool | None = None,
) -> MultilayerGraph:
    """Make a network from a DataFrame of sources, targets, layers and perhaps weights.

    Labels keep their types. A row without a target declares a node.

    Parameters
    ----------
    frame : DataFrame
        A row for each edge. Further columns become edge attributes.
    source, target, layer, weight, reporter, layers : optional
        The columns, as in `read_edgelist`. By default the header tells.
    directed, ignore_case, drop_interlayer, unknown : optional
        The direction, and how to treat labels that differ in case, edges between layers and the
        values that mean "no answer", as in `read_edgelist`.
    time, every, two_mode : optional
        The column of times, the length of a slice, and whether the sources and the targets are
        two kinds of node, as in `read_network`.

    Returns
    -------
    MultilayerGraph

    See Also
    --------
    to_pandas_edgelist : The way back.
    read_edgelist : The same for a file.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"from": [1, 2], "to": [2, 3], "type": ["work", "lunch"]})
    >>> nxm.from_pandas_edgelist(frame)
    <MultilayerGraph: 3 nodes, 2 layers, 2 edges, undirected>
    """
    if not hasattr(frame, "columns"):
        raise InputError(f"expected a DataFrame, not {type(frame).__name__}; see nxm.read_network")
    return read_table(Frame(frame), TableOptions.among(locals()))


def from_igraph(graphs: Any, *, layer: str = "layer") -> MultilayerGraph:
    """Convert a list or dict of igraph graphs, or one graph whose edges have a `layer`.

    Parameters
    ----------
    graphs : list or dict of igraph graphs, or one graph
        Vertices are labelled by their "name", or else by position.
    layer : str
        In a single graph, the edge attribute that names the layer.

    Returns
    -------
    MultilayerGraph

    See Also
    --------
    to_igraph : The way back.
    from_networkx : The same for one NetworkX graph.

    Examples
    --------
    >>> import igraph
    >>> nxm.from_igraph({"work": igraph.Graph.Ring(4)})
    <MultilayerGraph: 4 nodes, 1 layer, 4 edges, undirected>
    """
    if is_igraph(graphs):
        return from_networkx(igraph_to_networkx(graphs), layer=layer)
    return with_design_of_igraphs(graphs)


def from_arrays(
    arrays: Any, *, nodes: Iterable[Hashable] | None = None, directed: bool | None = None
) -> MultilayerGraph:
    """Make graphs from adjacency matrices.

    Parameters
    ----------
    arrays : (L, N, N) array, or list or dict of dense or sparse matrices
        Their entries become the edge attribute ``"weight"``, and go on counting as they do in the
        array. Masked entries are unobserved.
    nodes : iterable, optional
        The labels of the rows. By default 0, 1, ...
    directed : bool, optional
        By default each layer is directed unless it is symmetric within rounding, and an empty
        one follows the others.

    Returns
    -------
    MultilayerGraph

    See Also
    --------
    to_numpy_array, to_scipy_sparse_arrays : The way back.

    Examples
    --------
    >>> nxm.from_arrays(np.array([[[0, 2], [2, 0]]]), nodes="ab").layers[0]["a"]["b"]
    {'weight': 2.0}
    """
    matrices = named_layers(arrays)
    if any(isinstance(matrix, nx.Graph) for matrix in matrices.values()):
        raise InputError("from_arrays takes matrices; for graphs use nxm.MultilayerGraph")
    directions = layer_directions(matrices.values(), map(own_mask, matrices.values()))
    if directed is False and any(directions):
        raise InputError("directed=False needs symmetric matrices; symmetrise them first")
    labels = None if nodes is None else list(nodes)
    for matrix in matrices.values():
        if labels is not None and not len(set(labels)) == len(labels) == matrix.shape[0]:
            raise InputError(f"nodes must hold {matrix.shape[0]} different labels")
    graphs = {
        name: array_to_networkx(matrix, directed or is_asymmetric, labels, name)
        for (name, matrix), is_asymmetric in zip(matrices.items(), directions, strict=True)
    }
    network = MultilayerGraph(graphs, unobserved=masked_entries(matrices, labels))
    network._counted = set(graphs)
    return network
