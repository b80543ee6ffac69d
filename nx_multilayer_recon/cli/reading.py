"""The short form of `MultilayerGraph.source` that the command opens with."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .._data.conversion import to_tensor
from .._data.pairs import LayerPairs
from .._data.tensor import Tensor
from .._utils.display import counted, in_words
from ..graph import MultilayerGraph

_SIDE_FILES = "left out", "nodes", "labels", "muxviz"
_PART_OF_FILE = re.compile(r"(\.\w+), .*")  # as in "ties.csv, school north"
_MOST_NOTES = 3
_MOST_VALUES = 6


def how_it_was_read(networks: Sequence[MultilayerGraph]) -> list[str]:
    """Return a few sentences: the format, the direction, the rows, and what was left out."""
    sources = {id(M.source): M.source for M in networks}  # the slices of one log share theirs
    accounts = [row for source in sources.values() for row in source or ()]
    of_edges = [row for row in accounts if row["format"] not in _SIDE_FILES]
    if not of_edges:
        return []

    def distinct(column: str) -> list[str]:
        return list(
            dict.fromkeys(part for row in of_edges for part in row[column].split("; ") if part)
        )

    def total(column: str) -> str:
        return f"{sum(row[column] for row in of_edges):,}"

    columns = distinct("columns")
    files = {_PART_OF_FILE.sub(r"\1", row["file"]) for row in of_edges}
    sentences = [
        f"Read {counted(len(files), 'file')} as {in_words(distinct('format'))}"
        + (f" ({columns[0]})" if len(columns) == 1 else "")
        + f": {'; '.join(distinct('direction')) or 'no edges'}.",
        f"Of {total('rows')} rows, {total('used')} were used, "
        f"{total('merged')} merged and {total('skipped')} skipped.",
    ]
    if weights := _weights(networks):
        sentences.append(f"The values are {weights}.")
    if n_pairs := sum(n_unobserved(to_tensor(M)) for M in networks if M.unobserved):
        sentences.append(f"Unobserved: {counted(n_pairs, 'pair')}, summed over the layers.")
    notes = [f"{Path(row['file']).name}: {_note(row)}." for row in accounts if row["notes"]]
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"--json has the notes on {len(notes) - _MOST_NOTES} more files."]
    return [" ".join(sentences), *notes]


def n_unobserved(tensor: Tensor) -> int:
    return sum(LayerPairs(tensor, layer).n_unobserved for layer in range(tensor.n_layers))


def _note(row: dict[str, Any]) -> str:
    return f"left out, as {row['notes']}" if row["format"] == "left out" else row["notes"]


def _weights(networks: Sequence[MultilayerGraph]) -> str:
    """List a few values, which may be codes, or else give their range."""
    layers = (G for M in networks for G in M.layers.values())
    values = {float(w) for G in layers for *_, w in G.edges(data="weight") if w is not None}
    if values <= {1}:
        return ""
    if len(values) > _MOST_VALUES:
        return f"from {min(values):,.10g} to {max(values):,.10g}"
    return in_words([f"{value:g}" for value in sorted(values)])
