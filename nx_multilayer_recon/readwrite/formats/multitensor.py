"""The format of MULTITENSOR."""

from collections.abc import Callable, Hashable
from dataclasses import replace

from ...graph import MultilayerGraph
from ..builder import NetworkBuilder
from ..edge_rows import add_rows
from ..files import LONGEST_LINE, File, TextFile
from ..rows import numeric_rows


def read_multitensor(
    path: File,
    *,
    directed: bool | None = None,
    nodetype: Callable[[str], Hashable] | None = None,
    encoding: str = "utf-8",
    decimal: str | None = None,
) -> MultilayerGraph:
    r"""Read the format of MULTITENSOR.

    Its rows are ``[E] from to w1 ... wL``. The layers are named 0, 1, ...

    Parameters
    ----------
    path : path or open file
        Names that end in .gz or .bz2 are compressed files.
    directed : bool, optional
        It is directed, as in its own program, unless this is False.
    nodetype, encoding, decimal : optional
        What converts each label, and how the text is written, as in `read_edgelist`.

    Returns
    -------
    MultilayerGraph

    See Also
    --------
    read_network : Recognises the format by itself.

    Examples
    --------
    >>> import io
    >>> nxm.read_multitensor(io.StringIO("E 1 2 1 0\nE 2 3 1 2\n"))
    <MultilayerGraph: 3 nodes, 2 layers, 3 edges, directed>
    """
    file = TextFile.of(path, encoding)
    builder = NetworkBuilder(directed, nodetype, decimal)
    builder.reads(file, "multitensor")
    rows = numeric_rows(file, range(3, LONGEST_LINE), "[E] from to w1 ... wL")
    table = list(rows.body)
    # A node may be called E, but it is hardly the source of most rows.
    first = int(2 * sum(fields[0] in "Ee" for _, fields in table) > len(table))
    for number, fields in table:
        if first and (fields[0] not in "Ee" or len(fields) < 4):
            raise file.error(number, "expected 'E from to w1 ... wL'")
    relations = {at: str(at - first - 2) for at in range(first + 2, len(rows.header))}
    add_rows(
        builder,
        file,
        replace(rows, body=iter(table)),
        {"source": first, "target": first + 1},
        relations=relations,
    )
    file.columns["layers"] = f"each of the {len(relations)} further columns"
    for layer in builder.layers.values():
        layer.directed = True
        layer.reason = "as the format is"
    return builder.build()
