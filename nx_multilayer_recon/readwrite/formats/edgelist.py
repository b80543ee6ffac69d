"""Edge tables: one row per edge, with its layer. What we write, spreadsheets leave as it is."""

import os
import re
import warnings
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from numbers import Integral
from pathlib import Path
from typing import Any

import networkx as nx

from ..._utils.display import Table
from ...exceptions import FileFormatError, InputError
from ...graph import MultilayerGraph, Network
from ..calls import reader
from ..columns import REQUIRED, WORDINGS, Column, header_test, plain, role_of
from ..containers import one_table, opened
from ..design import DESIGN_COLUMNS, SIDE, design_records, split_attributes
from ..edge_rows import NODE_PREFIX
from ..files import File, TextFile
from ..rows import Form, read_rows
from ..slices import Every
from ..tables import TableOptions, read_table
from ..values import guarded
from ..writing import attribute_kinds, number_text, observed, require_writable, write_text

RESULT_WORDINGS = "result", "results", "testresult", "outcome", "hit", "found", "confirmed"
LINK_TABLE = Form(lambda fields: len(fields) > 2, header_test({}))

_LONGEST_FIELD = 100_000
_NEEDS_QUOTES = re.compile(r'[,;\t"]|^[#%]')
_UNWRITABLE = re.compile("[\0\r\n\ufeff\ud800-\udfff]")


@reader
def read_edgelist(
    path: File,
    *,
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
    r"""Read a table with a source, a target, a layer and perhaps a weight in each row.

    Further columns become edge attributes. A row without a target declares a node, a row with
    only a layer declares a layer, and a ``directed`` column gives each layer's direction.

    Parameters
    ----------
    path : path or open file
        Names that end in .gz or .bz2 are decompressed.
    source, target, layer, weight : str or int, optional
        The name or the position, from 0, of each column. By default the header says which is
        which. A file without a header needs the positions. False says that there is no such
        column: ``weight=False`` keeps numbers as attributes, and ``layer=False`` reads one layer.
    reporter : str or int, optional
        The column of who answered, which holds either end. Each edge then runs from there.
    layers : list of str or int, optional
        In a table with a column for each relation, those columns.
    directed : bool, optional
        By default a header such as sender and receiver makes a file directed. Any other is
        undirected if it lists every edge one way, or every edge both ways, and else refused.
    nodetype : callable, optional
        Converts each label. By default labels are ints if all are plain ints, else strings.
    encoding : str
        That of the text, such as "cp1252" or "utf-16".
    delimiter, decimal : str, optional
        The field separator and the decimal mark. By default they are found from the file.
    ignore_case : bool, optional
        Whether labels that differ only in letter case, spacing or a final full stop are one. By
        default such layers are refused, and such nodes stay apart with a `SpellingWarning`.
    drop_interlayer : bool
        Leave out the edges between different nodes in different layers, rather than refuse them.
    unknown : list, optional
        The values that mean "no answer", such as "N/A" or -99. As a weight, one makes its pair
        unobserved. As a target it is no node, and a source with no other answer is unobserved,
        unless it says "nobody" or "none". NaN stands for an empty cell.
    time, every, two_mode : optional
        The column of times, the length of a slice, and whether the sources and the targets are
        two kinds of node, as in `read_network`.

    Returns
    -------
    MultilayerGraph

    Raises
    ------
    FileFormatError
        If the file is ambiguous or a row is damaged.

    See Also
    --------
    read_network : Recognises the format by itself.
    write_edgelist : Writes such a table.
    from_pandas_edgelist : The same for a DataFrame.

    Examples
    --------
    >>> import io
    >>> M = nxm.read_edgelist(io.StringIO("From;To;Type;Weight\nAnn;Bo;work;1,5\n"))
    >>> M.layers["work"]["Ann"]["Bo"]
    {'weight': 1.5}
    """
    return read_table(one_table(opened(path, encoding)), TableOptions.among(locals()))


def write_edgelist(
    M: Network, path: File, *, nodes: File | None = None, attributes: bool = True
) -> None:
    """Write a network as a CSV table, with isolated nodes, empty layers and each direction.

    Text that a spreadsheet would take for a formula, a number or a date gets apostrophes, which
    `read_edgelist` removes. Times, sides, unobserved pairs and each layer's node attributes go into
    rows without a target, and read back. Edges on unobserved pairs are not written.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    path : path or open file
        Names that end in .gz or .bz2 are compressed. If writing fails, the old file stays whole.
    nodes : path or open file, optional
        A node table to write the nodes' attributes to, for ``read_network(path, nodes=...)``. By
        default they go into the edge table, in columns such as ``node.age``.
    attributes : bool
        Whether to write the nodes' attributes, and the edges' other than ``"weight"``. The sides
        are always written.

    Returns
    -------
    None
        The result is the file.

    Raises
    ------
    InputError
        If anything would not read back as it is, such as parallel edges or tuples as labels.

    See Also
    --------
    to_pandas_edgelist : The same rows as a DataFrame.

    Examples
    --------
    >>> import sys
    >>> nxm.write_edgelist({"work": nx.Graph([("Ann", "=1+1")])}, sys.stdout)
    source,target,layer,weight,directed
    Ann,'=1+1,work,,false
    """
    network = observed(M)
    require_writable(network)
    edge_data = (data for G in network.layers.values() for *_, data in G.edges(data=True))
    further = (
        [name for name in attribute_kinds(edge_data) if name != "weight"] if attributes else []
    )
    for name in further:
        if (
            plain(name) in WORDINGS
            or role_of(name) == "other layer"
            or name.startswith(NODE_PREFIX)
            or name.casefold() in DESIGN_COLUMNS
        ):
            raise InputError(
                f"the attribute {name!r} has the name of a column; pass attributes=False"
            )
    by_node, by_layer = split_attributes(network)
    own = [data for of_layer in by_layer.values() for data in of_layer.values()]
    of_nodes = _writable_attributes([*by_node.values(), *own], attributes)
    in_layer_rows = set().union(*own)
    inline = [name for name in of_nodes if nodes is None or name in in_layer_rows]
    design = design_records(network, by_layer=False)
    stated = set().union(*design)
    of_design = [name for name in DESIGN_COLUMNS if name in stated]
    header = [*REQUIRED, "weight", "directed", *further]
    table: list[Any] = [[*header, *(NODE_PREFIX + name for name in inline), *of_design]]
    no_further = [None] * len(further)
    for layer, G in network.layers.items():
        direction = "true" if G.is_directed() else "false"
        table += [
            [u, v, layer, data.get("weight"), direction, *map(data.get, further)]
            for u, v, data in G.edges(data=True)
        ]
        members: dict[Hashable, Any] = {node: {} for node in nx.isolates(G)}
        members |= {n: data for n, data in by_layer.get(layer, {}).items() if data.keys() & inline}
        table += [
            [node, None, layer, None, direction, *no_further, *map(data.get, inline)]
            for node, data in (members if len(G) else {None: {}}).items()
        ]
    in_layers = set().union(*network.layers.values())
    for node, data in by_node.items():
        if node not in in_layers or (nodes is None and data.keys() & inline):
            table.append([node, *[None] * (len(header) - 1), *map(data.get, inline)])
    table += [list(map(record.get, table[0])) for record in design]
    texts = [(path, _as_text(table, unguarded_column=4))]
    if nodes is not None:
        if (
            isinstance(nodes, str | os.PathLike)
            and Path(nodes).resolve() == Path(str(path)).resolve()
        ):
            raise InputError("the edge table and the node table must be two files")
        rows = ([node, *map(data.get, of_nodes)] for node, data in by_node.items())
        texts.append((nodes, _as_text([["node", *of_nodes], *rows])))
    for file, text in texts:
        write_text(file, text, [".csv"], marked=True)


def _writable_attributes(records: Collection[Mapping[Any, Any]], wants_all: bool) -> list[str]:
    """Return the node attributes that fit into a column, and warn of any others, such as pos."""
    names = []
    for name in dict.fromkeys(chain.from_iterable(records)):
        if name != SIDE and not wants_all:
            continue
        try:
            attribute_kinds({name: record.get(name)} for record in records)
            _as_text([[name, *(record.get(name) for record in records)]])
            names.append(name)
        except InputError as error:
            warnings.warn(f"the node attribute {name!r} is not written: {error}", stacklevel=3)
    return names


def write_links(
    links: Iterable[Sequence[Any]], path: File, *, columns: Sequence[str] | None = None
) -> None:
    """Write scored pairs as a CSV table for a spreadsheet.

    Labels stay text, and a failed write leaves the old file whole. A table in which test results
    have been entered is not overwritten.

    Parameters
    ----------
    links : iterable of (u, v, score) or of (u, v, layer, score)
        Such as the result of `top_links` or of `LinkModels.top`.
    path : path or open file
        Names that end in .gz or .bz2 are compressed files.
    columns : list of str, optional
        The names of what follows u and v, such as ``["low", "high"]`` for a weight's interval.

    Returns
    -------
    None
        The result is the file.

    See Also
    --------
    top_links, LinkModel.top : Make such a list.
    write_edgelist : Saves a whole network.

    Examples
    --------
    >>> import sys
    >>> nxm.write_links([("Ann", "Bo", 0.75)], sys.stdout)
    source,target,score
    Ann,Bo,0.75
    """
    rows = [list(link) for link in links]
    if columns is None:
        # A float before the last place is no layer, but a further figure.
        has_layer = any(len(row) == 4 and not isinstance(row[2], float) for row in rows)
        columns = ["layer", "score"] if has_layer else ["score"]
    if isinstance(columns, str) or any(len(row) != 2 + len(columns) for row in rows):
        raise InputError(
            "links must all be (u, v, score), or all (u, v, layer, score); for others, name what "
            'follows u and v, as in columns=["low", "high"]'
        )
    has_results = any(plain(str(name)) in RESULT_WORDINGS for name in columns)
    with suppress(FileFormatError):  # then it is no table of results
        if not has_results and isinstance(path, str | os.PathLike) and holds_results(Path(path)):
            raise InputError(f"{path} holds test results, which would be lost; choose another name")
    write_link_table(Table(["source", "target", *columns], rows), path)


def holds_results(path: Path) -> bool:
    """Tell whether this is a table of links in which somebody has entered test results."""
    if not path.is_file():
        return False
    rows = read_rows(TextFile(path), LINK_TABLE)
    columns = [at for at, name in enumerate(rows.header) if plain(name) in RESULT_WORDINGS]
    return any(any(fields[at : at + 1]) for _, fields in rows.body for at in columns)


def write_link_table(table: Table, path: File) -> None:
    n_labels = 3 if list(table.columns[2:3]) == ["layer"] else 2
    rows = [
        [
            *(label if isinstance(label, Integral) else str(label) for label in row[:n_labels]),
            *row[n_labels:],
        ]
        for row in table.rows
    ]
    write_text(path, _as_text([table.columns, *rows]), [".csv"], marked=True)


def _as_text(table: Sequence[Sequence[Any]], unguarded_column: int = -1) -> str:
    def line(row: Sequence[Any]) -> str:
        cells = [
            value or "" if i == unguarded_column else _cell(value) for i, value in enumerate(row)
        ]
        return ",".join(cells) + "," * (len(table[0]) - len(row)) + "\n"

    return "".join(map(line, table))


def _cell(value: Any) -> str:
    if not isinstance(value, str):
        return "" if value is None else number_text(value)
    if not 0 < len(value) <= _LONGEST_FIELD or value != value.strip() or _UNWRITABLE.search(value):
        raise InputError(
            f"an edge table cannot hold the text {value[:60]!r}: it is empty or too long, has "
            "spaces at an end, or has a line break or control character"
        )
    text = guarded(value)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
