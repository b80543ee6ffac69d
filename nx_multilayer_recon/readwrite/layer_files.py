"""Reads one file per layer, of edges or of an adjacency matrix."""

import ast
import os
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

from .._data.weights import LARGEST_WEIGHT
from ..exceptions import InputError
from ..graph import MultilayerGraph
from .builder import LayerRows, NetworkBuilder
from .columns import role_of
from .fields import SAMPLE_LINES, Row, headerless_rows
from .files import File, Line, TextFile, matching_paths, plain_name
from .matrix import read_matrix
from .plausibility import refuse_header_as_edge
from .values import Weights, is_number

_ATTRIBUTE_DICT = re.compile(r"\{('.*)?\}\s*$")
_IS_MATRIX = "if this is an adjacency matrix, pass matrix=True"


def read_layer_files(
    paths: File | Iterable[File] | Mapping[Any, File],
    *,
    matrix: bool = False,
    directed: bool | None = None,
    nodetype: Callable[[str], Hashable] | None = None,
    encoding: str = "utf-8",
    delimiter: str | None = None,
    decimal: str | None = None,
) -> MultilayerGraph:
    """Read a network that has one file for each layer, with rows of ``from to [weight]``.

    Parameters
    ----------
    paths : list of paths or open files, a pattern such as "data/*.txt", or a dict by layer name
        Layers are named after their files and put in natural order, ``a2`` before ``a10``.
        A dict gives the names and the order instead.
    matrix : bool
        Read adjacency matrices, with or without labels. Each is directed unless it is symmetric.
    directed, nodetype, encoding, delimiter, decimal
        As in `read_edgelist`.

    Examples
    --------
    >>> import io
    >>> nxm.read_layer_files({"work": io.StringIO("1 2\\n2 3\\n"), "home": io.StringIO("1,3\\n")})
    <MultilayerGraph: 3 nodes, 2 layers, 3 edges, undirected>
    """
    builder, files = NetworkBuilder(), _named_files(paths, encoding)
    for position, file in enumerate(files.values()):
        read = read_matrix if matrix else read_edges
        read(file, builder.layer(str(position), file), delimiter, decimal)
    if not matrix:
        refuse_header_as_edge(builder.layers.values())
    network = builder.build(directed, nodetype)
    return MultilayerGraph(dict(zip(files, network.layers.values(), strict=True)))


def read_edges(
    file: TextFile, layer: LayerRows, delimiter: str | None = None, decimal: str | None = None
) -> None:
    """Read rows of ``from to [weight]``, under an optional header."""
    dicts: dict[int, dict[Any, Any]] = {}
    found = headerless_rows(file, _without_dicts(file, dicts), _is_edge, delimiter)
    sample = list(islice(found, SAMPLE_LINES))
    sample, header, order = _below_header(file, sample)
    _refuse_small_matrix(file, sample)
    weights = Weights(file, decimal)
    for number, fields in chain(sample, found):
        if fields == header:  # joined files repeat it
            continue
        if len(fields) not in (2, 3) or (order and len(fields) != len(order)):
            hint = _IS_MATRIX if len(fields) > 3 else "to skip a line, start it with '# '"
            raise file.error(
                number, f"expected 'from to [weight]' but found {len(fields)} field(s); {hint}"
            )
        u, v, *weight = [fields[i] for i in order] if order else fields
        if not u or not v:
            raise file.error(number, "the edge lacks one of its ends")
        attributes = {"weight": weights.read(number, weight[0])} if weight else {}
        layer.add_edge(number, u, v, dicts.pop(number, attributes))
    weights.finish()


def _named_files(paths: Any, encoding: str) -> dict[Hashable, TextFile]:
    if isinstance(paths, Mapping):
        return {name: TextFile(path, encoding) for name, path in paths.items()}
    if isinstance(paths, str | os.PathLike):
        paths = matching_paths(paths)
    elif hasattr(paths, "read"):
        paths = [paths]
    files: dict[Hashable, TextFile] = {}
    for position, path in enumerate(paths):
        file = TextFile(path, encoding)
        name = plain_name(file.path).stem if file.path else position
        if file.path and isinstance(path, str | os.PathLike):
            file.path.stat()  # a mistyped argument is named before any file is blamed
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


def _is_edge(fields: list[str]) -> bool:
    return len(fields) == 2 or (len(fields) == 3 and is_number(fields[2]))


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


def _below_header(file: TextFile, sample: list[Row]) -> tuple[list[Row], list[str], list[int]]:
    """Return the rows below a header, itself, and where it has source, target and weight."""
    for position, (_, fields) in enumerate(sample):
        if position and _is_edge(sample[position - 1][1]) and is_number(sample[position - 1][1][0]):
            break  # the data have begun
        roles = [role_of(name, numbered=len(fields) == 3) for name in fields]
        if sorted(map(str, roles)) in (["source", "target"], ["source", "target", "weight"]):
            order = [roles.index(role) for role in ("source", "target", "weight")[: len(roles)]]
            labels = {label for _, below in sample[position + 1 :] for label in below[:2]}
            for number, above in sample[:position]:
                if _is_edge(above) and labels.intersection(above[:2]):
                    raise file.error(number, "this looks like an edge, but it is above the header")
            return sample[position + 1 :], fields, order
    return sample, [], []


def _refuse_small_matrix(file: TextFile, sample: list[Row]) -> None:
    """A 3 x 3 matrix would pass for three weighted edges."""
    cells = [fields for _, fields in sample]
    is_square = len(cells) == 3 and all(len(row) == 3 and all(map(is_number, row)) for row in cells)
    if is_square and not any(cells[i][i].strip("0.,") for i in range(3)):
        raise file.error(sample[0][0], _IS_MATRIX)
