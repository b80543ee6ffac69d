"""A file for each layer."""

import inspect
import os
from collections.abc import Callable, Hashable, Iterable, Mapping
from pathlib import Path
from typing import Any

from ..exceptions import InputError
from ..graph import MultilayerGraph
from .accounts import source_table
from .builder import NetworkBuilder
from .columns import Column
from .detection import marked_format
from .files import File, TextFile, matching_paths
from .layer_rows import LayerRows
from .order import in_order, is_listing
from .slices import Every, Slicing
from .tables import TableOptions, read_files
from .whole_files import READERS


def read_layer_files(
    paths: File | Iterable[File] | Mapping[Any, File],
    *,
    matrix: bool = False,
    source: Column = None,
    target: Column = None,
    layer: Column = None,
    weight: Column = None,
    reporter: Column = None,
    layers: Iterable[Column] | None = None,
    directed: bool | None = None,
    nodetype: Callable[[str], Hashable] | None = None,
    encoding: str = "utf-8",
    delimiter: str | None = None,
    decimal: str | None = None,
    ignore_case: bool | None = None,
    unknown: Any = (),
    time: Column = None,
    every: Every = None,
    two_mode: bool | None = None,
) -> MultilayerGraph:
    r"""Read a network that has one file for each layer: ``from to [weight]``, or any other format.

    Parameters
    ----------
    paths : folder, pattern such as ``"data/*.txt"``, list of paths or open files, or dict by name
        Layers are named after their files. A list gives their order, unless the names tell it, as
        ``a2`` and ``a10`` do. A dict gives the names and the order.
    matrix : bool
        Read adjacency matrices, with or without labels. Each is directed unless it is symmetric.
    source, target, layer, weight, reporter, layers : optional
        The columns, as in `read_edgelist`. A name applies to the files that have it, and the
        others go by their own header. With `layer` or `layers`, the files are parts of one table.
    directed : bool, optional
        By default the file is undirected if it lists every edge one way or every edge both
        ways, and is else refused.
    nodetype : callable, optional
        Converts each label. By default labels are ints if all are plain ints, else strings.
    encoding : str
        That of the text, such as "cp1252" or "utf-16".
    delimiter : str, optional
        The field separator. By default it is found from the file.
    decimal : str, optional
        The decimal mark. By default it is found from the file.
    ignore_case : bool, optional
        Whether labels that differ only in letter case or spacing are one. By default such
        layers are refused, and such nodes stay apart with a warning.
    unknown : list, optional
        The values that mean "no answer", such as 9. Their pairs become unobserved, as NA does.
    time, every, two_mode : optional
        The column of times, the length of a slice, and whether the sources and the targets are
        two kinds of node, as in `read_network`.

    Returns
    -------
    MultilayerGraph

    Examples
    --------
    >>> import io
    >>> nxm.read_layer_files({"work": io.StringIO("1 2\n2 3\n"), "home": io.StringIO("1,3\n")})
    <MultilayerGraph: 3 nodes, 2 layers, 3 edges, undirected>
    """
    builder = NetworkBuilder(
        directed,
        nodetype,
        decimal,
        ignore_case,
        unknown=unknown,
        slicing=Slicing.of(time, every),
        two_mode=two_mode,
    )
    columns = {
        "source": source,
        "target": target,
        "layer": layer,
        "weight": weight,
        "reporter": reporter,
    }
    # A workbook or a graph file is one layer here, whatever its own columns say.
    offered = columns | {
        "layer": False,
        "directed": directed,
        "unknown": unknown,
        "decimal": decimal,
        "two_mode": two_mode,
    }
    other_accounts: list[Any] = []

    def add_other(file: TextFile, rows: LayerRows) -> bool:
        if kind := marked_format(file):
            network = _read_one_layer(file, kind, offered)
            _add_layer(rows, network)
            other_accounts.extend(network.source.rows if network.source else ())
        return bool(kind)

    options = TableOptions(columns, layers, delimiter)
    files = _named_files(paths, encoding, not (options.names_layers or builder.slicing))
    network = read_files(builder, files, options, matrix, add_other, is_listing(paths))
    network.source = source_table(builder.origins, other_accounts)
    return network


def _read_one_layer(file: TextFile, kind: str, offered: Mapping[str, Any]) -> MultilayerGraph:
    accepted = inspect.signature(READERS[kind]).parameters
    network = READERS[kind](
        file, **{key: value for key, value in offered.items() if key in accepted}
    )
    if network.number_of_layers() != 1:
        raise InputError(f"{file.name} holds a whole network, so give it alone")
    return network


def _add_layer(layer: LayerRows, network: MultilayerGraph) -> None:
    """Add a network of one layer, under its labels as text so that it lines up with the others."""
    (G,) = network.layers.values()
    layer.directed = G.is_directed()
    layer.nodes.update({str(node): data for node, data in network.node_attributes().items()})
    for u, v, data in G.edges(data=True):
        layer.add_edge(0, str(u), str(v), data)
    for kind, named, _ in network.unobserved._statements:
        if kind == "pairs":
            layer.unknown_pairs.update({(str(u), str(v)): None for u, v in named})
        else:
            layer.unanswered.update(dict.fromkeys(map(str, named)))


def _named_files(paths: Any, encoding: str, are_layers: bool) -> dict[Hashable, TextFile]:
    if isinstance(paths, Mapping):
        return {name: TextFile.of(path, encoding) for name, path in paths.items()}
    is_listed = is_listing(paths)
    if isinstance(paths, str | os.PathLike):
        paths = matching_paths(paths)
    files: dict[Hashable, TextFile] = {}
    for position, path in enumerate([paths] if hasattr(paths, "read") else paths):
        file = TextFile.of(path, encoding)
        name = (file.stem if are_layers else file.name) if file.path else position
        if isinstance(path, str | os.PathLike):
            Path(path).stat()  # a mistyped argument is named before any file is blamed
        if files.setdefault(name, file) is not file:
            raise InputError(
                f"{files[name].name} and {file.name} would both be the layer {name!r}; "
                "rename one, or pass a dict of name to path"
            )
    if not files:
        raise InputError("there are no files to read")
    return in_order(files, is_listed)
