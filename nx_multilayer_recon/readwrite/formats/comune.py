"""The format of the CoMuNe lab's data sets."""

from collections.abc import Callable, Hashable

from ...exceptions import Remedy
from ...graph import MultilayerGraph
from ..builder import NetworkBuilder
from ..edge_rows import add_rows
from ..files import File, TextFile, beside, plain_name
from ..node_tables import list_layers, read_id_table, use_id_tables
from ..rows import numeric_rows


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
    r"""Read ``X_multiplex.edges``, with rows of ``layer from to [weight]``.

    Parameters
    ----------
    path : path or open file
        Names that end in .gz or .bz2 are compressed files.
    layers, nodes : path or open file, optional
        The tables of labels and node attributes. By default ``X_layers.txt`` and ``X_nodes.txt``,
        if they are beside `path`. Labels replace the ids if they are all different.
    directed, nodetype, encoding, decimal : optional
        The direction, what converts each label, and how the text is written, as in `read_edgelist`.

    Returns
    -------
    MultilayerGraph

    See Also
    --------
    read_network : Recognises the format by itself.

    Examples
    --------
    >>> import io
    >>> nxm.read_comune(io.StringIO("1 1 2 1\n2 2 3 0.5\n"))
    <MultilayerGraph: 3 nodes, 2 layers, 2 edges, undirected>
    """
    file = TextFile.of(path, encoding)
    builder = NetworkBuilder(directed, nodetype, decimal)
    builder.reads(file, "comune")
    if file.path:
        stem = plain_name(file.path).stem.removesuffix("_multiplex")
        layers = layers or beside(file.path, f"{stem}_layers.txt")
        nodes = nodes or beside(file.path, f"{stem}_nodes.txt")
    listed = list_layers(builder, TextFile(layers, encoding), file) if layers else ()
    rows = numeric_rows(file, range(3, 5), "layer from to weight")
    columns = dict(
        zip(("layer", "source", "target", "weight"), range(len(rows.header)), strict=False)
    )
    add_rows(builder, file, rows, columns)
    if len(columns) == 3 and not listed:
        sources, targets = (
            {pair[end] for layer in builder.layers.values() for pair in layer.edges}
            for end in (0, 1)
        )
        if not sources & targets or len(builder.layers) > max(2, len(sources | targets) / 2):
            raise file.error(
                None,
                "expected 'layer from to weight'. If the rows are 'from to weight', pass ",
                Remedy(format="layers"),
                "; if 'layer from to', pass ",
                Remedy(source=1, target=2, layer=0),
            )
    use_id_tables(
        builder, read_id_table(builder, TextFile(nodes, encoding)) if nodes else {}, listed
    )
    return builder.build()
