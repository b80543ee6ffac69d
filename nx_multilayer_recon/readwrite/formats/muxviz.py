"""muxViz: a configuration with the files that it names, and extended edge lists."""

from collections.abc import Callable, Collection, Hashable
from pathlib import Path, PureWindowsPath

from ...exceptions import InputError
from ...graph import MultilayerGraph
from ..builder import NetworkBuilder
from ..columns import settle_first_rows
from ..edge_rows import Attributes, add_rows
from ..files import File, TextFile, beside
from ..node_tables import list_layers, read_id_table, use_id_tables
from ..rows import is_comment, numeric_rows, split, split_rows
from ..tables import TableOptions, add_edge_table

EXTENDED = "source", "layer", "target", "other layer", "weight"


def read_muxviz(
    path: File,
    *,
    directed: bool | None = None,
    nodetype: Callable[[str], Hashable] | None = None,
    encoding: str = "utf-8",
    decimal: str | None = None,
    drop_interlayer: bool = False,
) -> MultilayerGraph:
    r"""Read a muxViz config file.

    It has a line ``edge_file;layer_label;layout_file`` for each layer, or the one line
    ``extended_edge_file;layer_file;layout_file``. Labels and layouts are optional. Each path is
    tried as given, and then ever shorter, beside the config.

    Parameters
    ----------
    path : path or open file
        The config file.
    directed, nodetype, encoding, decimal : optional
        The direction, what converts each label, and how the text is written, as in `read_edgelist`.
    drop_interlayer : bool
        Leave out the edges between different nodes in different layers, rather than refuse
        them.

    Returns
    -------
    MultilayerGraph

    Raises
    ------
    FileFormatError
        If an edge joins different nodes in different layers: such a network is no multiplex.

    See Also
    --------
    read_network : Recognises the format by itself.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "work.edges").write_text("1 2\n2 3")
    ...     _ = pathlib.Path(folder, "config.txt").write_text("work.edges;work;")
    ...     nxm.read_muxviz(pathlib.Path(folder, "config.txt"))
    <MultilayerGraph: 3 nodes, 1 layer, 2 edges, undirected>
    """
    config = TextFile.of(path, encoding)
    builder = NetworkBuilder(directed, nodetype, decimal, drop_interlayer=drop_interlayer)
    if (location := config.path) is None:
        raise InputError("a muxViz config names other files, so it must be a file on disk")
    lines = list(split_rows(config, config.lines(), ";"))
    if not lines:
        raise config.error(None, "the file is empty")
    builder.reads(config, "muxviz")
    config.n_rows = len(lines)
    written_as: dict[Path | None, str] = {}

    def named(number: int, name: str) -> TextFile:
        if (found := _find(location, name)) is None:
            raise config.error(number, f"the file {name[:200]!r} is not beside the config")
        return TextFile(found, encoding)

    layouts: dict[str, int] = {}
    listed: Collection[str] = ()
    for number, fields in lines:
        name, label, layout, *surplus = *fields, "", ""
        if any(surplus):
            raise config.error(number, "expected 'edge_file;layer_label;layout_file'")
        edges = named(number, name)
        if written_as.setdefault(edges.path, name) != name:
            raise config.error(
                number,
                f"{written_as[edges.path]!r} and {name!r} are not there, and would both be "
                f"{edges.name}",
            )
        layouts |= {layout: number} if layout else {}
        if len(lines) == 1 and (_find(location, label) or _is_extended(edges)):
            listed = list_layers(builder, named(number, label), edges) if label else ()
            add_extended(builder, edges)
        elif (label := label or str(len(builder.layers) + 1)) in builder.layers:
            raise config.error(number, f"the layer {label!r} is listed twice")
        else:
            layer = builder.layer(label, edges)
            add_edge_table(builder, edges, TableOptions(may_be_log=False), layer)
    settle_first_rows(builder.layers.values())
    nodes: dict[str, Attributes] = {}
    for name, number in layouts.items():
        for key, attributes in read_id_table(builder, named(number, name)).items():
            nodes.setdefault(key, {}).update(attributes)
    use_id_tables(builder, nodes, listed)
    return builder.build()


def _find(config: Path, name: str) -> Path | None:
    parts = PureWindowsPath(name).parts  # it splits at either kind of slash
    tails = (
        beside(config, "/".join(parts[first:]).replace("\\", "")) for first in range(len(parts))
    )
    return next(filter(None, tails), None)


def _is_extended(edges: TextFile) -> bool:
    first = next((line for _, line in edges.lines() if not is_comment(line)), "")
    return len(split(first, " ") or []) > 3


def read_extended(
    file: TextFile,
    *,
    directed: bool | None = None,
    nodetype: Callable[[str], Hashable] | None = None,
    decimal: str | None = None,
    drop_interlayer: bool = False,
) -> MultilayerGraph:
    """Read ``node layer node layer [weight]``, as muxViz and py3plex keep it."""
    builder = NetworkBuilder(directed, nodetype, decimal, drop_interlayer=drop_interlayer)
    add_extended(builder, file)
    return builder.build(is_listed=True)


def add_extended(builder: NetworkBuilder, file: TextFile) -> None:
    builder.reads(file, "extended")
    rows = numeric_rows(file, range(4, 6), "node layer node layer [weight]")
    add_rows(builder, file, rows, dict(zip(EXTENDED, range(len(rows.header)), strict=False)))
