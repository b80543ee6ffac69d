"""A file for each layer."""

import ast
import os
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from ..._data.weights import LARGEST_WEIGHT
from ...exceptions import InputError
from ...graph import MultilayerGraph
from ..builder import Attributes, LayerRows, NetworkBuilder
from ..columns import Column, header_test
from ..detection import marked_format
from ..edge_rows import add_table
from ..files import File, Line, TextFile, matching_paths, plain_name
from ..headerless import settle_first_rows
from ..rows import Form, Rows, read_rows, trimmed
from ..values import Weights, is_number
from .graphs import GRAPH_FORMATS, read_graph
from .matrix import add_matrix, is_matrix

_ATTRIBUTE_DICT = re.compile(r"\{('.*)?\}\s*$")
_IS_MATRIX = (
    "if this is an adjacency matrix, pass format='matrices' (or matrix=True to read_layer_files)"
)
_NUMBERED = re.compile(r"(node|actor|id)[12ab]|[uvij]", re.IGNORECASE)


def read_layer_files(
    paths: File | Iterable[File] | Mapping[Any, File],
    *,
    matrix: bool = False,
    source: Column = None,
    target: Column = None,
    weight: Column = None,
    directed: bool | None = None,
    nodetype: Callable[[str], Hashable] | None = None,
    encoding: str = "utf-8",
    delimiter: str | None = None,
    decimal: str | None = None,
    ignore_case: bool | None = None,
) -> MultilayerGraph:
    r"""Read a network that has one file for each layer: ``from to [weight]``, or any other format.

    Parameters
    ----------
    paths : folder, pattern such as ``"data/*.txt"``, list of paths or open files, or dict by name
        Layers are named after their files and put in natural order, ``a2`` before ``a10``.
        A dict gives the names and the order instead.
    matrix : bool
        Read adjacency matrices, with or without labels. Each is directed unless it is symmetric.
    source : str or int, optional
        The name or position of the sources' column. By default the header tells.
    target : str or int, optional
        The same for the targets.
    weight : str or int, optional
        The same for the weights.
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

    Returns
    -------
    MultilayerGraph

    Examples
    --------
    >>> import io
    >>> nxm.read_layer_files({"work": io.StringIO("1 2\n2 3\n"), "home": io.StringIO("1,3\n")})
    <MultilayerGraph: 3 nodes, 2 layers, 3 edges, undirected>
    """
    builder = NetworkBuilder(directed, nodetype, decimal, ignore_case)
    wanted = {"source": source, "target": target, "weight": weight}
    return read_as_layers(builder, _named_files(paths, encoding), wanted, delimiter, matrix)


def read_as_layers(
    builder: NetworkBuilder,
    files: Mapping[Hashable, TextFile],
    wanted: Mapping[str, Column],
    delimiter: str | None = None,
    matrix: bool = False,
) -> MultilayerGraph:
    headerless, matrices = [], {}
    for position, file in enumerate(files.values()):
        layer = builder.layer(str(position), file)
        # An open file can be read only once, so there is no looking at it first.
        kind = "matrices" if matrix else marked_format(file) if file.can_reopen else None
        if kind == "matrices" or (not kind and file.can_reopen and is_matrix(file, delimiter)):
            matrices[file] = add_matrix(builder, file, layer, delimiter) or len(layer.nodes)
        elif kind:
            _add_other_format(file, layer, kind)
        elif not add_layer_file(builder, file, layer, wanted, delimiter):
            headerless.append(layer)
    for file, size in matrices.items():
        first, usual = next(iter(matrices.items()))
        if (size is True, size) != (usual is True, usual):
            raise file.error(
                None,
                f"this matrix does not line up with {first.name}: give all the same size, and "
                "labels to all or none",
            )
    settle_first_rows(headerless)
    network = builder.build()
    return MultilayerGraph(
        dict(zip(files, network.layers.values(), strict=True)), nodes=network._declared
    )


def add_layer_file(
    builder: NetworkBuilder,
    file: TextFile,
    layer: LayerRows,
    wanted: Mapping[str, Column] | None = None,
    delimiter: str | None = None,
) -> bool:
    """Add rows of ``from to [weight]``, perhaps with further columns. Tell if there is a header."""
    wanted = {role: given for role, given in (wanted or {}).items() if given is not None}
    dicts: dict[int, Attributes] = {}
    n_named = header_test(wanted)
    form = Form(
        fits=lambda fields: len(fields) == 2 or (len(fields) > 2 and is_number(fields[2])),
        # Two such names alone could just as well be the first edge.
        n_named=lambda names: (
            n_named(names) * (bool(wanted) or len(names) > 2 or not _NUMBERED.fullmatch(names[0]))
        ),
    )
    rows = read_rows(file, form, delimiter, _without_dicts(file, dicts))
    if rows.header_line:
        add_table(builder, file, rows, wanted, layer=layer)
    elif rows.sample:
        rows = _by_position(file, rows)
        add_table(builder, file, rows, {"source": 0, "target": 1} | wanted, layer=layer)
    for line, attributes in zip(layer.lines, layer.edges.values(), strict=True):
        attributes.update(dicts.get(line, {}))
    return bool(rows.header_line)


def _by_position(file: TextFile, rows: Rows) -> Rows:
    """Give names to the columns. Text above numbers is a header, whatever its words."""
    cells, number = [trimmed(fields) for _, fields in rows.sample], rows.sample[0][0]
    is_numeric = all(all(map(is_number, row)) for row in cells)
    is_small_matrix = [len(row) for row in cells] == [3] * 3 and not any(
        cells[i][i].strip("0.,") for i in range(3)
    )
    if is_numeric and (is_small_matrix or len(cells[0]) == len(cells) > 3 or len(cells[0]) > 20):
        raise file.error(number, _IS_MATRIX)
    for (line, _), row in zip(rows.sample, cells, strict=True):
        if len(row) < 2:
            raise file.error(
                line,
                "expected 'from to [weight]'; to skip a line, start it with '# ', "
                "or name the columns of the header below it with source=",
            )
    below = [row[2] for row in cells[1:] if len(row) > 2]
    if below and len(cells[0]) > 2 and not is_number(cells[0][2]) and all(map(is_number, below)):
        return replace(
            rows,
            header=cells[0],
            header_line=number,
            sample=rows.sample[1:],
            body=islice(rows.body, 1, None),
        )
    # The third field is the weight unless it is text throughout.
    thirds = cells[0][2:3] + below
    names = ["", "", "" if thirds and not any(map(is_number, thirds)) else "weight"]
    names += [""] * (max(map(len, cells)) - 3)
    padded = (
        (line, fields + [""] * (len(names) - len(fields)) * (len(fields) > 1))
        for line, fields in rows.body
    )
    return replace(rows, header=names, body=padded)


def _add_other_format(file: TextFile, layer: LayerRows, kind: str) -> None:
    from ..loading import FORMATS

    graphs = (
        [read_graph(file, kind)]
        if kind in GRAPH_FORMATS
        else [*FORMATS[kind](file.path).layers.values()]
    )
    if len(graphs) != 1:
        raise InputError(f"{file.name} holds a whole network, so give it alone")
    (G,), weights = graphs, Weights(file)
    layer.directed = G.is_directed()
    layer.nodes.update({str(node): data for node, data in G.nodes(data=True)})
    for u, v, data in G.edges(data=True):
        checked = {"weight": weights.read(0, data["weight"])} if "weight" in data else {}
        layer.add_edge(0, str(u), str(v), data | checked)


def _named_files(paths: Any, encoding: str) -> dict[Hashable, TextFile]:
    if isinstance(paths, Mapping):
        return {name: TextFile(path, encoding) for name, path in paths.items()}
    if isinstance(paths, str | os.PathLike):
        paths = matching_paths(paths)
    files: dict[Hashable, TextFile] = {}
    for position, path in enumerate([paths] if hasattr(paths, "read") else paths):
        file = TextFile(path, encoding)
        name = plain_name(file.path).stem if file.path else position
        if isinstance(path, str | os.PathLike):
            Path(path).stat()  # a mistyped argument is named before any file is blamed
        if files.setdefault(name, file) is not file:
            raise InputError(
                f"{files[name].name} and {file.name} would both be the layer {name!r}; "
                "rename one, or pass a dict of name to path"
            )
    if not files:
        raise InputError("there are no files to read")
    return {name: files[name] for name in sorted(files, key=_natural_order)}


def _natural_order(name: Hashable) -> list[Any]:
    parts = re.split(r"([0-9]+)", str(name).casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)]


def _without_dicts(file: TextFile, dicts: dict[int, dict[Any, Any]]) -> Iterator[Line]:
    """Set aside the ``{'weight': 2}`` that `nx.write_edgelist` puts after each edge."""
    for number, line in file.lines():
        start = line.find("{")
        if start > 0 and _ATTRIBUTE_DICT.match(line, start):
            try:
                dicts[number] = dict(ast.literal_eval(line[start:]))
                usable = 0 <= dicts[number].get("weight", 1) <= LARGEST_WEIGHT
            except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
                usable = False
            if not usable:
                raise file.error(number, "the attributes are damaged, or the weight is negative")
            line = line[:start]
        yield number, line
