"""Reads the format of MULTITENSOR."""

from collections.abc import Callable, Hashable

from ..graph import MultilayerGraph
from .builder import NetworkBuilder
from .fields import numeric_rows
from .files import LONGEST_LINE, File, TextFile
from .values import Weights


def read_multitensor(
    path: File,
    *,
    directed: bool | None = None,
    nodetype: Callable[[str], Hashable] | None = None,
    encoding: str = "utf-8",
    decimal: str | None = None,
) -> MultilayerGraph:
    """Read rows of ``[E] from to w1 ... wL``. The layers are named 0, 1, ...

    The parameters are as in `read_edgelist`.

    Examples
    --------
    >>> import io
    >>> nxm.read_multitensor(io.StringIO("E 1 2 1 0\\nE 2 3 1 2\\n"))
    <MultilayerGraph: 3 nodes, 2 layers, 3 edges, undirected>
    """
    file, builder = TextFile(path, encoding), NetworkBuilder()
    table = list(numeric_rows(file, range(3, LONGEST_LINE), "[E] from to w1 ... wL"))
    # A node may be called E, but it is hardly the source of most rows.
    has_prefix = 2 * sum(fields[0] in "Ee" for _, fields in table) > len(table)
    weights = Weights(file, decimal)
    for number, fields in table:
        if has_prefix and (fields[0] not in "Ee" or len(fields) < 4):
            raise file.error(number, "expected 'E from to w1 ... wL'")
        u, v, *counts = fields[has_prefix:]
        builder.nodes.update({u: {}, v: {}})
        for position, text in enumerate(counts):
            layer = builder.layer(str(position), file)
            if value := weights.read(number, text):
                layer.add_edge(number, u, v, {"weight": value})
    weights.finish()
    return builder.build(directed, nodetype)
