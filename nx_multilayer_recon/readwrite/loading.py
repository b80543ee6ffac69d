"""Reads a network in any format."""

import inspect
import os
import re
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from .._utils.checks import one_of
from ..exceptions import InputError
from ..graph import MultilayerGraph
from .detection import format_of, marked_format
from .files import File, TextFile, matching_paths, plain_name
from .formats.arrays import read_mat, read_npy
from .formats.comune import read_comune
from .formats.dl import read_dl
from .formats.edgelist import read_edgelist
from .formats.excel import node_sheet, read_excel
from .formats.extended import read_extended
from .formats.graphs import GRAPH_FORMATS, read_graph_layers
from .formats.layer_files import read_layer_files
from .formats.mpx import read_mpx
from .formats.multitensor import read_multitensor
from .formats.muxviz import read_muxviz
from .formats.pajek import read_pajek
from .node_tables import with_node_table

_OF_SEVERAL_FILES: dict[str, Callable[..., MultilayerGraph]] = {
    "layers": read_layer_files,
    "matrices": partial(read_layer_files, matrix=True),
}
FORMATS: dict[str, Callable[..., MultilayerGraph]] = {
    "edgelist": read_edgelist,
    **_OF_SEVERAL_FILES,
    "excel": read_excel,
    "extended": read_extended,
    "comune": read_comune,
    "mpx": read_mpx,
    "muxviz": read_muxviz,
    "multitensor": read_multitensor,
    "pajek": read_pajek,
    "infomap": read_pajek,
    "dl": read_dl,
    "npy": read_npy,
    "mat": read_mat,
    **{kind: partial(read_graph_layers, kind=kind) for kind in GRAPH_FORMATS},
}


def read_network(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    format: str | None = None,
    layers: Any = None,
    nodes: File | None = None,
    **options: Any,
) -> MultilayerGraph:
    r"""Read a network in any format, choosing the reader as the command does.

    Parameters
    ----------
    paths : path, folder, pattern such as ``"data/*.txt"``, or a list of them
        One file with all layers, or a file for each.
    format : str, optional
        "edgelist", "layers", "matrices", "excel", "extended", "comune", "mpx", "muxviz",
        "multitensor", "pajek", "infomap", "dl", "npy", "mat", "graphml", "gml" or "gexf". By
        default several files are "layers", and one goes by its content and then by its name.
    layers : list, optional
        The columns of a table that has one for each relation, or the variables of a .mat file.
    nodes : path, optional
        A table or workbook with a header and a row for each node. It adds the nodes that have no
        edge, and its other columns become their attributes.
    **options
        For the reader: `directed`, `nodetype`, `encoding`, `delimiter`, `decimal`,
        `ignore_case`, `drop_interlayer`, and a table's columns as `source`, `target`, `layer`
        and `weight`. A workbook also takes `sheets`, the names of those to read. In a graph
        format, `layer` is the edge attribute that names the layer.

    Returns
    -------
    MultilayerGraph

    Raises
    ------
    FileFormatError
        If a file is ambiguous or damaged. The message names the place, the cause and the way out.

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
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    files = [file for path in given for file in matching_paths(path)]
    encoding, is_folder = (
        options.get("encoding", "utf-8"),
        len(given) == 1 and Path(given[0]).is_dir(),
    )
    whole = [
        file
        for file in files
        if re.search(r"(\.mpx|_multiplex\.edges|config\.txt)$", plain_name(Path(file)).name.lower())
    ]
    if is_folder and len(whole) == 1:  # the others are its side files
        files = whole
    elif whole and len(files) > 1 and not format:
        raise InputError(f"{whole[0]} holds a whole network, so give it alone")
    name = format or (
        format_of(TextFile(files[0], encoding), options.get("delimiter"))
        if len(files) == 1
        else "layers"
    )
    if len(files) != 1 and name not in _OF_SEVERAL_FILES:
        raise InputError(f"the {name} format takes one file, not {len(files)}")
    accepted = inspect.signature(FORMATS[name]).parameters
    options |= {"layers": layers} if layers is not None else {}
    if name == "comune" and nodes is not None:  # its own kind of node table names the ids
        options["nodes"], nodes = nodes, None
    if nodes is not None and "encoding" not in accepted:
        options.pop("encoding", None)
    for keyword in options:
        if keyword not in accepted:
            raise InputError(f"{keyword}= does not apply to the {name} format")
    M = FORMATS[name](files if name in _OF_SEVERAL_FILES else files[0], **options)
    if nodes is None:
        return M
    table = TextFile(nodes, encoding)
    if table.can_reopen and marked_format(table) == "excel":
        table = node_sheet(table)
    return with_node_table(M, table)
