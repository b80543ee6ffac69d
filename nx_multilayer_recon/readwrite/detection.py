"""Which format a file has. Its content overrules its name."""

import re
from collections.abc import Mapping
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from .columns import header_test, role_of
from .files import TextFile, plain_name
from .formats.matrix import is_matrix
from .rows import Form, read_rows, trimmed
from .values import NoAnswer, is_number

_MAGIC = {b"PK\3\4": "excel", b"\xd0\xcf\x11\xe0": "excel", b"\x93NUMPY": "npy", b"MATLAB ": "mat"}
_MARKS = {
    "graphml": r"\A\s*(?=<)[\s\S]*<graphml",
    "gexf": r"\A\s*(?=<)[\s\S]*<gexf",
    "json": r'\A\s*\{\s*"(directed|multigraph|graph|nodes|links|edges)"\s*:',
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


def marked_format(file: TextFile) -> str | None:
    """Return the format that a file declares in its first bytes or lines, if it does."""
    start = file.content(1 << 14)
    for magic, name in _MAGIC.items():
        if start.startswith(magic):
            return name
    text = start.decode(file.encoding, "replace").removeprefix("\ufeff").replace("\r", "\n")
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
    if any(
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
    widths = set(map(len, cells))
    if by_name == "comune" and widths == {5}:
        return "extended"
    if by_name == "comune" and widths == {4} and len(cells) >= _FEWEST_TO_TELL:
        keeps_to_layers = all(layer == other or u == v for u, layer, v, other in cells)
        return "extended" if keeps_to_layers and len({row[0] for row in cells}) > 2 else by_name
    return by_name or "edgelist"
