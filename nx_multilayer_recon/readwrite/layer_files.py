"""A file for each layer."""

import os
from collections.abc import Callable, Hashable, Iterable, Mapping
from pathlib import Path
from typing import Any

from ..exceptions import InputError, Remedy
from ..graph import MultilayerGraph
from .accounts import source_table
from .calls import reader
from .columns import Column
from .containers import one_table, opened
from .detection import READERS, accepted_by, format_by_name, marked_format
from .files import File, TextFile, matching_paths
from .formats.graphs import joined_on_names
from .order import in_order, is_listing
from .slices import Every
from .tables import TableOptions, read_layers, read_parts


@reader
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
    drop_interlayer: bool = False,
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
    directed, nodetype, encoding, delimiter, decimal : optional
        The direction, what converts each label, and how the text is written, as in `read_edgelist`.
    ignore_case, drop_interlayer, unknown : optional
        How to treat labels that differ in case, edges between layers, and the values that mean
        "no answer", as in `read_edgelist`.
    time, every, two_mode : optional
        The column of times, the length of a slice, and whether the sources and the targets are
        two kinds of node, as in `read_network`.

    Returns
    -------
    MultilayerGraph

    See Also
    --------
    read_network : Recognises the format by itself.
    read_study : Takes each file for a network of its own.

    Examples
    --------
    >>> import io
    >>> nxm.read_layer_files({"work": io.StringIO("1 2\n2 3\n"), "home": io.StringIO("1,3\n")})
    <MultilayerGraph: 3 nodes, 2 layers, 3 edges, undirected>
    """
    return _read_files(paths, TableOptions.among(locals()), matrix)


def read_triples(paths: Any, *, directed: bool = True, **options: Any) -> MultilayerGraph:
    return _read_files(paths, TableOptions(directed=directed, are_triples=True, **options))


def _read_files(paths: Any, options: TableOptions, matrix: bool = False) -> MultilayerGraph:
    files = _named_files(paths, options.encoding, are_layers=not options.names_layers)
    if matrix and "time" in options.columns:
        raise InputError(Remedy(time=...), " names a column of edges, which no matrix has")
    if options.names_layers:
        return read_parts(list(map(one_table, files.values())), options)
    graphs = {}
    for file in files.values():
        if file.can_reopen and not matrix and (kind := _own_format(file)):
            graphs[file] = _read_one_layer(file, kind, options)
    network = read_layers(files, options, matrix, is_listing(paths), joined_on_names(graphs))
    sources = (M.source for M in (*graphs.values(), network))
    network.source = source_table([], (row for source in sources if source for row in source.rows))
    return network


def _own_format(file: TextFile) -> str | None:
    """Return a file's format, unless that may be plain rows of edges."""
    by_name = format_by_name(Path(file.name))
    return marked_format(file) or (by_name if by_name in ("sif", "json") else None)


def _read_one_layer(file: TextFile, kind: str, options: TableOptions) -> MultilayerGraph:
    """A workbook or a graph file is one layer here, whatever its own columns say."""
    offered = vars(options) | {"layer": False, "nodetype": None}
    accepted = accepted_by(READERS[kind])
    network = READERS[kind](file, **{key: x for key, x in offered.items() if key in accepted})
    if network.number_of_layers() != 1:
        raise InputError(f"{file.name} holds a whole network, so give it alone")
    return network


def _named_files(paths: Any, encoding: str, are_layers: bool) -> dict[Hashable, TextFile]:
    if isinstance(paths, Mapping):
        return {name: opened(path, encoding) for name, path in paths.items()}
    is_listed = is_listing(paths)
    if isinstance(paths, str | os.PathLike):
        paths = matching_paths(paths)
    files: dict[Hashable, TextFile] = {}
    for position, path in enumerate([paths] if hasattr(paths, "read") else paths):
        file = opened(path, encoding)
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
