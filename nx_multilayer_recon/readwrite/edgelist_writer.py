"""Writes an edge table that `read_edgelist` and spreadsheets read unchanged."""

import re
from collections.abc import Hashable, Iterable, Iterator
from numbers import Integral
from typing import Any

import networkx as nx

from ..exceptions import InputError
from ..graph import MultilayerGraph, Network
from .columns import WORDINGS, plain
from .files import File, write_text
from .values import guarded
from .writable import attribute_kinds, number_text, require_writable

_LONGEST_FIELD = 100_000
_NEEDS_QUOTES = re.compile(r'[,;\t"]|^[#%]')
_UNWRITABLE = re.compile("[\0\r\n\ufeff\ud800-\udfff]")


def write_edgelist(M: Network, path: File, *, attributes: bool = True) -> None:
    """Write a network as a CSV table, with isolated nodes, empty layers and each direction.

    Text that a spreadsheet would take for a formula or a number gets a leading apostrophe, which
    `read_edgelist` removes. The table has no place for node attributes.

    Parameters
    ----------
    M : multilayer network
    path : path or open file
        Names that end in .gz or .bz2 are compressed. If writing fails, the old file stays whole.
    attributes : bool
        Whether to write the edge attributes other than ``"weight"``.

    Raises
    ------
    InputError
        If anything would not read back as it is, such as parallel edges or tuples as labels.

    Examples
    --------
    >>> import sys
    >>> nxm.write_edgelist({"work": nx.Graph([("Ann", "=1+1")])}, sys.stdout)
    source,target,layer,weight,directed
    Ann,'=1+1,work,,false
    """
    network = MultilayerGraph(M)
    require_writable(network)
    edge_data = (data for G in network.layers.values() for *_, data in G.edges(data=True))
    further = (
        [name for name in attribute_kinds(edge_data) if name != "weight"] if attributes else []
    )
    for name in further:
        if plain(name) in WORDINGS:
            raise InputError(
                f"the edge attribute {name!r} would be taken for the {plain(name)} column; "
                "rename it, or pass attributes=False"
            )
    _write_table([[*WORDINGS, *further], *_rows(network, further)], path)


def write_links(links: Iterable[tuple[Hashable, Hashable, float]], path: File) -> None:
    """Write scored pairs, such as those of `top_links`, as a CSV table for a spreadsheet.

    Labels stay text, and a failed write leaves the old file whole, as in `write_edgelist`.

    Examples
    --------
    >>> import sys
    >>> nxm.write_links([("Ann", "Bo", 0.75)], sys.stdout)
    source,target,score
    Ann,Bo,0.75
    """
    rows = [
        [*(end if isinstance(end, Integral) else str(end) for end in (u, v)), score]
        for u, v, score in links
    ]
    _write_table([["source", "target", "score"], *rows], path)


def _write_table(table: Iterable[Iterable[Any]], path: File) -> None:
    text = "".join(",".join(map(_cell, row)) + "\n" for row in table)
    write_text(path, text if text.isascii() else "\ufeff" + text)  # Excel needs the mark


def _rows(network: MultilayerGraph, further: list[str]) -> Iterator[Iterable[Any]]:
    blanks = [None] * len(further)
    for name, G in network.layers.items():
        direction = "true" if G.is_directed() else "false"
        for u, v, data in G.edges(data=True):
            yield u, v, name, data.get("weight"), direction, *map(data.get, further)
        for node in nx.isolates(G) if len(G) else [None]:
            yield node, None, name, None, direction, *blanks
    in_layers = set().union(*network.layers.values())
    for node in network.nodes:
        if node not in in_layers:
            yield node, None, None, None, None, *blanks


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
