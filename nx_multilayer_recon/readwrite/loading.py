"""Reads a network in any format."""

import os
import re
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from .._utils.checks import one_of
from ..exceptions import InputError, Remedy
from ..graph import MultilayerGraph
from .accounts import Origin, add_accounts, left_out
from .calls import reader
from .columns import Column
from .containers import HeldTable, opened
from .detection import READERS, accepted_by, format_of, marked_format
from .files import File, matching_paths, plain_name
from .formats.excel import node_sheet
from .layer_files import read_layer_files, read_triples
from .node_tables import with_node_table
from .order import Listing, is_listing
from .sides import deny_sides
from .slices import Every
from .values import NoAnswer

_WHOLE_NETWORK = re.compile(r"(\.mpx|_multiplex\.edges|config\.txt)$")
_OF_SEVERAL_FILES: dict[str, Callable[..., MultilayerGraph]] = {
    "layers": read_layer_files,
    "matrices": partial(read_layer_files, matrix=True),
    "triples": read_triples,
}
FORMATS = READERS | _OF_SEVERAL_FILES


@reader
def read_network(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    format: str | None = None,
    layers: Any = None,
    nodes: File | None = None,
    node_key: str | None = None,
    unknown: Any = (),
    reporter: Column = None,
    respondents: str | None = None,
    time: Column = None,
    every: Every = None,
    two_mode: bool | None = None,
    **options: Any,
) -> MultilayerGraph:
    r"""Read a network in any format, choosing the reader as the command does.

    Parameters
    ----------
    paths : path, folder, pattern such as ``"data/*.txt"``, or a list of them
        One file with all layers, or a file for each. A .zip archive is read as a folder. Parquet,
        Stata and a JSON list of records are tables like any other.
    format : str, optional
        "edgelist", "layers", "matrices", "triples", "excel", "extended", "comune", "mpx",
        "muxviz", "multitensor", "pajek", "infomap", "dl", "sif", "npy", "npz", "mat", "graphml",
        "gml", "gexf" or "json". By default several files are "layers", and one goes by its content
        and then by its name. Naming columns implies a table.
    layers : list, optional
        The columns of a table that has one for each relation, or the variables of a .mat file.
    nodes : path, optional
        A table or workbook with a header and a row for each node. It adds the nodes that have no
        edge, and its other columns become their attributes.
    node_key : str, optional
        The column of that table that names the nodes, if its header does not tell.
    unknown : list, optional
        The values that mean "no answer", such as 9 or "-99". Their pairs become unobserved.
    reporter : str or int, optional
        The column of who answered, which holds either end. Each edge then runs from there.
    respondents : str, optional
        The column of the node table that marks who was asked. The pairs that only the others
        could have reported become unobserved.
    time : str or int, optional
        The column of years or other numbers, ISO dates, or Unix seconds. The slices of time are
        then the layers, oldest first, and ``M.times`` has their starts. The events of a pair in a
        slice are one edge, which weighs their number, or the sum of their weights.
    every : str, number or timedelta, optional
        The length of a slice: "hour", "day", "week", "month", "year", several as in "15 minutes",
        or a number in the unit of the times. Empty slices stay. By default each time is a slice.
    two_mode : bool, optional
        Whether the sources and the targets are two kinds of node, which the node attribute
        "bipartite" then records. By default they are if they share no label, beyond chance.
    **options
        For the reader: `directed`, `nodetype`, `encoding`, `delimiter`, `decimal`,
        `ignore_case`, `drop_interlayer`, and a table's columns as `source`, `target`, `layer`
        and `weight`. A workbook also takes `sheets`, the names of those to read. In a graph
        format, `layer` is the edge attribute that names the layer.

    Returns
    -------
    MultilayerGraph
        Its ``source`` says how each file was read, and its ``unobserved`` which pairs are unknown.

    Raises
    ------
    FileFormatError
        If a file is ambiguous or damaged. The message names the place, the cause and the way out.
        Where options would settle it, it asks for all at once and ends in a call to copy.

    See Also
    --------
    read_study : Reads many networks with the same layers.
    read_edgelist : Describes the options for a table of edges.
    write_edgelist : Saves a network.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "ties.csv")
    ...     _ = path.write_text("from,to,type\nAnn,Bo,work\nBo,Cy,lunch")
    ...     nxm.read_network(path)
    <MultilayerGraph: 3 nodes, 2 layers, 2 edges, undirected>
    """
    one_of("format", format, (None, *FORMATS))
    if hasattr(paths, "read") or hasattr(paths, "columns"):
        raise InputError("this takes paths; see nxm.read_edgelist and nxm.from_pandas_edgelist")
    encoding = options.get("encoding", "utf-8")
    files, nodes, others = _files_of(paths, nodes, encoding, has_format=format is not None)

    named = {
        "layers": layers,
        "reporter": reporter,
        "time": time,
        "every": every,
        "two_mode": two_mode,
        "unknown": unknown if unknown is False or NoAnswer(unknown) else None,
    }
    options |= {keyword: value for keyword, value in named.items() if value is not None}
    kind = format or (format_of(files[0], options) if len(files) == 1 else "layers")
    if kind == "json" and isinstance(files[0], HeldTable):  # a list of records
        kind = "edgelist"
    if len(files) != 1 and kind not in _OF_SEVERAL_FILES:
        raise InputError(f"the {kind} format takes one file, not {len(files)}")
    accepted = accepted_by(FORMATS[kind])
    if two_mode is False and "two_mode" not in accepted:  # which is marked below
        del options["two_mode"]
    of_node_table = {"respondents": respondents, "node_key": node_key}
    if kind == "comune" and nodes is not None and respondents is None:  # its table names the ids
        options["nodes"] = nodes
        nodes = None
    if nodes is None:  # a workbook may have a sheet of nodes
        options |= {keyword: value for keyword, value in of_node_table.items() if value is not None}
    if "encoding" not in accepted:  # the file has been opened with it
        options.pop("encoding", None)
    for keyword in options.keys() - accepted:
        if keyword in of_node_table:
            raise InputError(
                Remedy({keyword: ...}), " names a column of the table in ", Remedy(nodes=...)
            )
        raise InputError(Remedy({keyword: ...}), f" does not apply to the {kind} format")

    M = FORMATS[kind](files if kind in _OF_SEVERAL_FILES else files[0], **options)
    if two_mode is False:
        deny_sides(M)
    if nodes is not None:
        table = opened(nodes, encoding)
        if table.can_reopen and marked_format(table) == "excel":
            table = node_sheet(table)
        M = with_node_table(M, table, node_key, respondents)
    were_read = M.source.column("file") if M.source else {}
    add_accounts(M, (origin for origin in others if origin.name not in were_read))
    return M


def _files_of(
    paths: Any, nodes: File | None, encoding: str, has_format: bool
) -> tuple[list[Any], File | None, list[Origin]]:
    """Return the files of edges, the table of nodes, and an account of what else a folder holds."""
    is_listed = is_listing(paths)
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    names = [name for path in given for name in matching_paths(path)]
    others: list[Origin] = []
    if len(given) == 1 and Path(given[0]).is_dir():
        names, nodes, others = _in_folder(Path(given[0]), names, nodes)
    elif len(names) > 1 and not has_format:
        for whole in filter(_holds_whole_network, names):
            raise InputError(f"{whole} holds a whole network, so give it alone")
    if len(names) == 1:
        return [opened(names[0], encoding)], nodes, others
    return Listing(names) if is_listed else names, nodes, others


def _holds_whole_network(name: str) -> bool:
    return bool(_WHOLE_NETWORK.search(plain_name(Path(name)).name.lower()))


def _in_folder(
    folder: Path, names: list[str], nodes: File | None
) -> tuple[list[str], File | None, list[Origin]]:
    """Return a folder's files of edges, its node table, and an account of the rest."""
    by_name = {plain_name(Path(name)).name.lower(): name for name in names}
    whole = list(filter(_holds_whole_network, names))
    if len(whole) > 1:
        raise InputError(f"{whole[0]} holds a whole network, so give it alone")
    if whole:  # the others are its side files
        chosen = whole
    elif "edges.csv" in by_name and by_name.keys() <= {"edges.csv", "nodes.csv", "gprops.csv"}:
        chosen = [by_name["edges.csv"]]  # as Netzschleuder and Gephi have it
        nodes = nodes or by_name.get("nodes.csv")
    else:
        is_path = isinstance(nodes, str | os.PathLike)
        chosen = [
            name
            for name in names
            if not (is_path and Path(name).resolve() == Path(str(nodes)).resolve())
        ]
    others = [
        left_out(str(path), "it is no file of edges")
        for path in sorted(folder.iterdir())
        if str(path) not in chosen and not path.name.startswith((".", "~"))
    ]
    return chosen, nodes, others
