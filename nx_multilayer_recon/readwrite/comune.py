"""Reads the format of the CoMuNe lab's data sets."""

from collections.abc import Callable, Hashable

from ..graph import MultilayerGraph
from .builder import NetworkBuilder
from .fields import numeric_rows
from .files import File, TextFile, beside, plain_name
from .id_tables import name_nodes, read_layer_table, read_node_table, require_listed
from .values import Weights


def read_comune(
    path: File,
    *,
    layers: File | None = None,
    nodes: File | None = None,
    directed: bool | None = None,
    nodetype: Callable[[str], Hashable] | None = None,
    encoding: str = "utf-8",
    decimal: str | None = None,
) -> MultilayerGraph:
    """Read ``X_multiplex.edges``, with rows of ``layer from to weight``.

    Parameters
    ----------
    path : path or open file
    layers, nodes : path or open file, optional
        The tables of labels and node attributes. By default ``X_layers.txt`` and ``X_nodes.txt``,
        if they are beside `path`. Labels replace the ids if they are all different.
    directed, nodetype, encoding, decimal
        As in `read_edgelist`.

    Examples
    --------
    >>> import io
    >>> nxm.read_comune(io.StringIO("1 1 2 1\\n2 2 3 0.5\\n"))
    <MultilayerGraph: 3 nodes, 2 layers, 2 edges, undirected>
    """
    file, builder = TextFile(path, encoding), NetworkBuilder()
    if file.path:
        stem = plain_name(file.path).stem.removesuffix("_multiplex")
        layers = layers or beside(file.path, f"{stem}_layers.txt")
        nodes = nodes or beside(file.path, f"{stem}_nodes.txt")
    if layers:
        read_layer_table(TextFile(layers, encoding), builder, file)
    if nodes:
        read_node_table(TextFile(nodes, encoding), builder)
        name_nodes(builder)

    n_layers_listed, weights = len(builder.layers), Weights(file, decimal)
    for number, fields in numeric_rows(file, range(4, 5), "layer from to weight"):
        attributes = {"weight": weights.read(number, fields[3])}
        builder.layer(fields[0], file).add_edge(number, fields[1], fields[2], attributes)
    weights.finish()
    require_listed(builder, n_layers_listed)
    return builder.build(directed, nodetype)
