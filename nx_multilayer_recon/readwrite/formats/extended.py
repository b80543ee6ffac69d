"""Extended edge lists, as muxViz and py3plex keep them: ``node layer node layer [weight]``."""

from collections.abc import Callable, Hashable

from ...graph import MultilayerGraph
from ..builder import NetworkBuilder
from ..edge_rows import add_rows
from ..files import TextFile
from ..rows import numeric_rows

EXTENDED = "source", "layer", "target", "other layer", "weight"


def read_extended(
    file: TextFile,
    *,
    directed: bool | None = None,
    nodetype: Callable[[str], Hashable] | None = None,
    decimal: str | None = None,
    drop_interlayer: bool = False,
) -> MultilayerGraph:
    builder = NetworkBuilder(directed, nodetype, decimal, drop_interlayer=drop_interlayer)
    add_extended(builder, file)
    return builder.build(is_listed=True)


def add_extended(builder: NetworkBuilder, file: TextFile) -> None:
    builder.reads(file, "extended")
    rows = numeric_rows(file, range(4, 6), "node layer node layer [weight]")
    add_rows(builder, file, rows, dict(zip(EXTENDED, range(len(rows.header)), strict=False)))
