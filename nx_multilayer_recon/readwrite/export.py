"""To NetworkX, pandas, igraph, SciPy and NumPy."""

from collections.abc import Hashable
from itertools import count
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np
from scipy import sparse

from .._data.conversion import adjacency_matrices
from .._data.layers import empty_graph
from .._utils.checks import require_extra
from .._utils.memory import require_memory
from ..exceptions import InputError
from ..graph import MultilayerGraph, Network
from .columns import REQUIRED, role_of
from .convert import LAYER_LIST
from .design import (
    DESIGN,
    DESIGN_COLUMNS,
    OTHER_END,
    SIDE,
    design_records,
    graph_records,
    member_records,
    packed,
    split_attributes,
)
from .edge_rows import NODE_PREFIX
from .writing import observed, require_no_holes

if TYPE_CHECKING:
    import pandas as pd


def to_networkx(M: Network, *, layer: str = "layer") -> nx.MultiGraph:
    """Return one multigraph whose edges name their layer, which NetworkX can save as GraphML.

    If only some layers are directed, the edges of the others run both ways. A graph attribute
    lists the layers and their directions for `from_networkx`, and another holds the times, the
    unobserved pairs and each layer's node attributes. Edges on unobserved pairs are left out.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    layer : str
        The edge attribute that is to name the layer.

    Returns
    -------
    MultiGraph or MultiDiGraph
        It is directed if any layer is.

    See Also
    --------
    from_networkx : The way back.
    MultilayerGraph.aggregate : One edge for each linked pair.

    Examples
    --------
    >>> G = nxm.to_networkx({"work": nx.path_graph(2), "home": nx.path_graph(3)})
    >>> nxm.from_networkx(G)
    <MultilayerGraph: 3 nodes, 2 layers, 3 edges, undirected>
    """
    network = observed(M)
    G = empty_graph(network.is_directed(), multigraph=True)
    shared, by_layer = split_attributes(network)
    G.add_nodes_from(shared.items())
    keys = count()
    for name, H in network.layers.items():
        for u, v, data in (H.to_directed(as_view=True) if G.is_directed() else H).edges(data=True):
            if data.get(layer, name) != name:
                raise InputError(f"edges already have the attribute {layer!r}; choose another")
            G.add_edges_from([(u, v, next(keys), data | {layer: name})])  # GraphML's ids
    directions = [[name, H.is_directed()] for name, H in network.layers.items()]
    design = graph_records(network, by_layer=False)
    has_plain_names = all(isinstance(name, str | int) for name in network.layers)
    if has_plain_names or design or by_layer:
        G.graph[LAYER_LIST.format(layer)] = packed(directions)
    if design or by_layer:
        G.graph[DESIGN] = packed(design + member_records(network.layers, by_layer))
    return G


def to_pandas_edgelist(M: Network) -> "pd.DataFrame":
    """Return a row per edge: source, target, layer, directed, and the edge's attributes.

    Like `nx.to_pandas_edgelist`, it leaves out isolated nodes and empty layers of a plain network.
    One with times, sides, unobserved pairs or node attributes that differ between layers is kept
    whole, in further rows without a target, as in `write_edgelist`. ``dropna(subset="target")``
    leaves just the edges. Edges on unobserved pairs are left out.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.

    Returns
    -------
    DataFrame
        A row for each edge.

    See Also
    --------
    from_pandas_edgelist : The way back.

    Examples
    --------
    >>> frame = nxm.to_pandas_edgelist({"work": nx.DiGraph([("Ann", "Bo")])})
    >>> nxm.from_pandas_edgelist(frame)
    <MultilayerGraph: 2 nodes, 1 layer, 1 edge, directed>
    """
    pd = require_extra("pandas", "pandas")
    columns = [*REQUIRED, "directed"]
    reserved = {*columns, *DESIGN_COLUMNS}
    records = []
    network = observed(M)
    for name, G in network.layers.items():
        directed = G.is_directed()
        for u, v, data in G.edges(data=True):
            for clash in data.keys() & reserved:
                raise InputError(f"the edge attribute {clash!r} has the name of a column")
            records.append({"source": u, "target": v, "layer": name, "directed": directed, **data})
    declarations = _declarations(network)
    records += [dict.fromkeys(columns) | record for record in declarations]
    frame = pd.DataFrame(records) if records else pd.DataFrame(columns=columns)
    for name in frame.columns.intersection([*REQUIRED, OTHER_END]) if declarations else ():
        if frame[name].hasnans:  # or whole numbers would turn into floats
            frame[name] = pd.Series([record.get(name) for record in records], dtype=object)
    if "weight" not in frame and any(role_of(name) == "weight" for name in frame):
        frame["weight"] = np.nan  # or an attribute such as "value" would read back as the weight
    return frame


def _declarations(network: MultilayerGraph) -> list[dict[str, Any]]:
    """Return the rows that tell what the edges do not, or none if the network has no design."""
    design = design_records(network)
    shared, by_layer = split_attributes(network)
    if not (design or by_layer or any(SIDE in data for data in shared.values())):
        return []

    def in_columns(data: dict[Any, Any]) -> dict[str, Any]:
        return {f"{NODE_PREFIX}{name}": value for name, value in data.items()}

    rows = [{"layer": name, "directed": G.is_directed()} for name, G in network.layers.items()]
    for record in member_records(network.layers, by_layer):
        attributes = record.pop("attributes")
        rows.append(record | in_columns(attributes))
    in_layers = set().union(*network.layers.values())
    for node, data in shared.items():
        if data or node not in in_layers:
            rows.append({"source": node} | in_columns(data))
    return rows + design


def to_igraph(M: Network) -> dict[Hashable, Any]:
    """Return an igraph graph for each layer. Each has all nodes, with their labels as "name".

    The vertices have the attributes that hold in the layer. A graph attribute holds the layer's
    time and unobserved pairs for `from_igraph`. Edges on unobserved pairs are left out.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.

    Returns
    -------
    dict
        An igraph graph for each name.

    See Also
    --------
    from_igraph : The way back.

    Examples
    --------
    >>> nxm.from_igraph(nxm.to_igraph({"work": nx.Graph([("Ann", "Bo")])})).nodes
    ('Ann', 'Bo')
    """
    import igraph

    network = observed(M)
    graphs = {}
    nodes = list(network.nodes)
    position = {node: i for i, node in enumerate(nodes)}
    shared, by_layer = split_attributes(network)
    design: dict[Hashable, list[Any]] = {}
    for record in graph_records(network, by_layer=True):
        design.setdefault(record["layer"], []).append(record)
    for name, G in network.layers.items():
        own = by_layer.get(name, {})
        by_node = _by_name([data | own.get(node, {}) for node, data in shared.items()])
        if by_node.setdefault("name", nodes) != nodes:
            raise InputError('igraph keeps labels in "name", so rename that node attribute first')
        edges = list(G.edges(data=True))
        graphs[name] = igraph.Graph(
            n=len(nodes),
            edges=[(position[u], position[v]) for u, v, _ in edges],
            directed=G.is_directed(),
            graph_attrs={DESIGN: packed(design[name])} if name in design else {},
            vertex_attrs=by_node,
            edge_attrs=_by_name([data for *_, data in edges]),
        )
    return graphs


def to_scipy_sparse_arrays(
    M: Network, *, weight: Hashable = None
) -> dict[Hashable, sparse.csr_array]:
    """Return each layer's adjacency matrix over ``M.nodes``: counts of edges, or their `weight`.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    weight : str, optional
        The edge attribute that holds weights. By default each edge counts 1.

    Returns
    -------
    dict
        An N x N ``csr_array`` for each name.

    See Also
    --------
    supra_adjacency_matrix : All layers in one matrix.
    from_arrays : The way back.

    Examples
    --------
    >>> nxm.to_scipy_sparse_arrays([nx.path_graph(2), nx.path_graph(3)])[0].shape
    (3, 3)
    """
    require_no_holes(M, "sparse arrays", "to_numpy_array")
    adjacency = adjacency_matrices(M, weight)
    if any(adjacency.masks):  # those of a masked array
        require_no_holes(MultilayerGraph(M), "sparse arrays", "to_numpy_array")
    return dict(zip(adjacency.layers, adjacency.matrices, strict=True))


def to_numpy_array(M: Network, *, weight: Hashable = None) -> np.ndarray:
    """Return the layers' adjacency matrices as one dense array, if that fits in memory.

    An array has no place for labels, times, sides or attributes. They stay with `M`.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    weight : str, optional
        The edge attribute that holds weights. By default each edge counts 1.

    Returns
    -------
    (L, N, N) array
        Its rows are in the order of `MultilayerGraph.nodes`. If the network has unobserved pairs,
        it is a masked array.

    See Also
    --------
    to_scipy_sparse_arrays : The same for a large network.
    from_arrays : The way back.

    Examples
    --------
    >>> nxm.to_numpy_array([nx.DiGraph([("Ann", "Bo")])]).tolist()
    [[[0.0, 1.0], [0.0, 0.0]]]
    """
    adjacency = adjacency_matrices(M, weight)
    matrices = list(adjacency.matrices)
    L = len(matrices)
    N = matrices[0].shape[0]
    request = f"An array of all pairs of {N:,} nodes"
    require_memory(8 * L * N * N, request, "Use nxm.to_scipy_sparse_arrays.")
    array = np.zeros((L, N, N))
    for out, matrix in zip(array, matrices, strict=True):
        matrix.toarray(out=out)
    if not any(adjacency.masks):
        return array
    is_hidden = np.zeros(array.shape, bool)
    for plane, mask in zip(is_hidden, adjacency.masks, strict=True):
        for pairs in mask.listed():
            plane[pairs] = True
    return np.ma.masked_array(array, is_hidden)


def _by_name(records: list[dict[Any, Any]]) -> dict[str, list[Any]]:
    names = dict.fromkeys(name for record in records for name in record)
    return {str(name): [record.get(name) for record in records] for name in names}
