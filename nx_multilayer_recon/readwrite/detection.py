"""Which format a file has, and so which reader. Its content overrules its name."""

import inspect
import re
from collections.abc import Callable, Mapping
from fnmatch import fnmatch
from functools import cache, partial
from pathlib import Path
from typing import Any

from ..graph import MultilayerGraph
from .columns import header_test, role_of
from .containers import HeldTable
from .files import TextFile, plain_name
from .formats.arrays import read_mat, read_npy, read_npz
from .formats.comune import read_comune
from .formats.dl import read_dl
from .formats.edgelist import read_edgelist
from .formats.excel import read_excel
from .formats.graphs import GRAPH_FORMATS, read_graph_layers
from .formats.matrix import is_matrix
from .formats.mpx import read_mpx
from .formats.multitensor import read_multitensor
from .formats.muxviz import read_extended, read_muxviz
from .formats.pajek import read_pajek
from .formats.sif import read_sif
from .questions import are_moments, time_column, with_time_column
from .rows import Form, Rows, read_rows, trimmed
from .values import NoAnswer, is_number

READERS: dict[str, Callable[..., MultilayerGraph]] = {
    "edgelist": read_edgelist,
    "excel": read_excel,
    "extended": read_extended,
    "comune": read_comune,
    "mpx": read_mpx,
    "muxviz": read_muxviz,
    "multitensor": read_multitensor,
    "pajek": read_pajek,
    "infomap": read_pajek,
    "dl": read_dl,
    "sif": read_sif,
    "npy": read_npy,
    "npz": read_npz,
    "mat": read_mat,
    **{kind: partial(read_graph_layers, kind=kind) for kind in GRAPH_FORMATS},
}
_MAGIC = {b"PK\3\4": "excel", b"\xd0\xcf\x11\xe0": "excel", b"\x93NUMPY": "npy", b"MATLAB ": "mat"}
_MARKS = {
    "graphml": r"\A\s*(?=<)[\s\S]*<graphml",
    "gexf": r"\A\s*(?=<)[\s\S]*<gexf",
    "json": r'\A\s*\{\s*(?=")[\s\S]*"(directed|multigraph|graph|nodes|links|edges)"\s*:',
    "gml": r"^\s*graph\s*\[",
    "dl": r"\A\s*dl\b[\s,]*(n[rcm]?\b|format|labels|$)",
    "pajek": r"^\*(vertices|nodes|arcs|edges|intra|multilayer|multiplex|matrix|network)\b",
    "mpx": r"^\s*#(version|type|layers|actors|vertices|edges|\w+ attributes)\s*(,*|--.*)$",
}
_BY_NAME = {
    "*.mpx": "mpx",
    "*.edges": "comune",
    "*config*.txt": "muxviz",
    "*.dat": "multitensor",
    "*.sif": "sif",
    "*.json": "json",
}
_FEWEST_TO_TELL = 5  # rows


@cache
def accepted_by(reader: Callable[..., Any]) -> set[str]:
    """Return a reader's keywords. One that takes any keyword hands them to `TableOptions`."""
    parameters = inspect.signature(reader).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    return set(parameters) | (accepted_by(read_edgelist) if takes_any else set())


def marked_format(file: TextFile) -> str | None:
    """Return the format that a file declares in its first bytes or lines, if it does."""
    start = file.content(1 << 14)
    for magic, name in _MAGIC.items():
        if start.startswith(magic):
            return "npz" if file.suffix == ".npz" else name
    # Without its zero bytes and its mark, the start of UTF-16 reads like any other.
    text = start.decode(file.encoding, "replace").replace("\0", "").lstrip("\ufeff\ufffd")
    text = text.replace("\r", "\n")
    if not any(sign in text for sign in "<{[*#") and not re.match(_MARKS["dl"], text, re.I | re.M):
        return None  # which spares a plain table the searches
    return next((name for name, mark in _MARKS.items() if re.search(mark, text, re.I | re.M)), None)


def format_by_name(path: Path) -> str | None:
    name = plain_name(path).name.lower()
    return next((kind for pattern, kind in _BY_NAME.items() if fnmatch(name, pattern)), None)


def format_of(file: TextFile, options: Mapping[str, Any]) -> str:
    """Naming the columns implies a table, unless the file itself declares another format."""
    by_name = format_by_name(Path(file.name))
    if file.can_reopen and (marked := marked_format(file)):
        return marked
    if isinstance(file, HeldTable):
        return "edgelist"
    if by_name != "json" and any(
        options.get(role) is not None
        for role in ("source", "target", "layer", "weight", "reporter", "time")
    ):
        return "edgelist"
    if not file.can_reopen or by_name in ("sif", "json"):  # a pipe can be read only once
        return by_name or "edgelist"
    delimiter = options.get("delimiter")
    rows = read_rows(file, Form(lambda fields: len(fields) > 2, header_test({})), delimiter)
    if rows.header_line:
        roles = list(map(role_of, rows.header))
        is_comune = (
            by_name == "comune" and roles[:3] == ["layer", "source", "target"] and len(roles) < 5
        )
        is_multitensor = by_name == "multitensor" and "layer" not in roles
        return by_name if by_name and (is_comune or is_multitensor) else "edgelist"
    if by_name in (None, "multitensor") and is_matrix(
        file, delimiter, NoAnswer(options.get("unknown"))
    ):
        return "matrices"
    cells = [trimmed(fields) for _, fields in rows.sample if any(map(is_number, fields))]
    if by_name in ("comune", "multitensor") and _is_log(rows, by_name):
        return "edgelist"  # which asks for the columns
    widths = set(map(len, cells))
    if by_name == "comune" and widths == {5}:
        return "extended"
    if by_name == "comune" and widths == {4} and len(cells) >= _FEWEST_TO_TELL:
        keeps_to_layers = all(layer == other or u == v for u, layer, v, other in cells)
        return "extended" if keeps_to_layers and len({row[0] for row in cells}) > 2 else by_name
    return by_name or "edgelist"


def _is_log(rows: Rows, by_name: str) -> bool:
    """Lists of timed contacts are published as .edges and .dat too."""
    first = [fields for _, fields in rows.sample]
    if (at := time_column(first)) is None:
        return False
    if by_name == "comune" or first[0][0] in "Ee":  # the first column is rightly no node
        return at > 0 and are_moments([fields[at] for fields in first if fields[at:]])
    return with_time_column(rows)[1] is not None
