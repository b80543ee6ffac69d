"""Reads a muxViz configuration and the files that it names."""

from collections.abc import Callable, Hashable
from pathlib import Path, PureWindowsPath

from ..exceptions import InputError
from ..graph import MultilayerGraph
from .builder import NetworkBuilder
from .fields import is_comment, numeric_rows, rows, split
from .files import File, TextFile, beside
from .id_tables import name_nodes, read_layer_table, read_node_table, require_listed
from .layer_files import read_edges
from .plausibility import refuse_header_as_edge
from .values import Weights


def read_muxviz(
    path: File,
    *,
    directed: bool | None = None,
    nodetype: Callable[[str], Hashable] | None = None,
    encoding: str = "utf-8",
    decimal: str | None = None,
) -> MultilayerGraph:
    """Read a muxViz config file.

    It has a line ``edge_file;layer_label;layout_file`` for each layer, or the one line
    ``extended_edge_file;layer_file;layout_file``. Those files are looked for beside it, by their
    base names, and then by their paths from its folder. The parameters are as in `read_edgelist`.

    Raises
    ------
    FileFormatError
        If an edge joins different nodes in different layers: such a network is no multiplex.
    """
    config, builder = TextFile(path, encoding), NetworkBuilder()
    location = config.path
    if location is None:
        raise InputError("a muxViz config names other files, so it must be a file on disk")
    lines = list(rows(config, (line for line in config.lines() if not is_comment(line[1])), ";"))
    if not lines:
        raise config.error(None, "the file is empty")

    def named(number: int, name: str) -> TextFile:
        found = _find(location, name)
        if found is None:
            raise config.error(number, f"the file {name[:200]!r} is not beside the config")
        return TextFile(found, encoding)

    layouts: dict[str, int] = {}
    n_layers_listed = 0
    for number, fields in lines:
        if len(fields) < 2 or any(fields[3:]):
            raise config.error(number, "expected 'edge_file;layer_label;layout_file'")
        edges, label = named(number, fields[0]), fields[1] or str(len(builder.layers) + 1)
        layouts |= {name: number for name in fields[2:] if name}
        if len(lines) == 1 and (_find(location, fields[1]) or _is_extended(edges)):
            if fields[1]:
                read_layer_table(named(number, fields[1]), builder, edges)
            n_layers_listed = len(builder.layers)
            _read_extended(edges, builder, decimal)
        elif label in builder.layers:
            raise config.error(number, f"the layer {label!r} is listed twice")
        else:
            read_edges(edges, builder.layer(label, edges), decimal=decimal)
    refuse_header_as_edge(builder.layers.values())
    for name, number in layouts.items():
        read_node_table(named(number, name), builder)
    name_nodes(builder)
    _accept_labels_as_ids(builder)
    require_listed(builder, n_layers_listed)
    return builder.build(directed, nodetype)


def _find(config: Path, name: str) -> Path | None:
    path = PureWindowsPath(name)  # it splits at either kind of slash
    is_below = not path.anchor and ".." not in path.parts
    return beside(config, path.name) or (beside(config, path.as_posix()) if is_below else None)


def _is_extended(edges: TextFile) -> bool:
    first = next((line for _, line in edges.lines() if not is_comment(line)), "")
    return len(split(first, " ") or []) > 3


def _read_extended(file: TextFile, builder: NetworkBuilder, decimal: str | None) -> None:
    weights = Weights(file, decimal)
    for number, fields in numeric_rows(file, range(4, 6), "node layer node layer [weight]"):
        u, layer, v, other, *weight = fields
        attributes = {"weight": weights.read(number, weight[0])} if weight else {}
        builder.add_edge_between(file, number, (u, layer, v, other), attributes)
    weights.finish()


def _accept_labels_as_ids(builder: NetworkBuilder) -> None:
    """muxViz also lets edge files name nodes by their labels."""
    labels = set(builder.node_names.values())
    used = {node for layer in builder.layers.values() for pair in layer.edges for node in pair}
    if used <= labels and not used <= builder.nodes.keys():
        builder.nodes = {builder.node_names[key]: a for key, a in builder.nodes.items()}
        builder.node_names = {}
