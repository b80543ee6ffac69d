"""Reads back the table of --links, once its column of results has been filled in."""

import re
import warnings
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._utils.checks import listing, suggestion
from ..exceptions import FileFormatError
from ..graph import MultilayerGraph
from ..readwrite.columns import matching_columns, plain
from ..readwrite.detection import marked_format
from ..readwrite.files import TextFile
from ..readwrite.formats.edgelist import LINK_TABLE, RESULT_WORDINGS, holds_results
from ..readwrite.labels import folded
from ..readwrite.rows import Rows, read_rows, trimmed
from ..readwrite.sheets import sheets_of
from ..readwrite.values import typed_labels, unguarded

RESULT = RESULT_WORDINGS[0]
_HITS = "yes", "y", "1", "true", "hit", "positive", "pos", "+"
_MISSES = "no", "n", "0", "false", "miss", "negative", "neg", "-"
_BLANKS = "", "na", "n/a"
# Spreadsheets add decimals and drop leading zeros. Three decimals may be a thousand.
_WHOLE_NUMBER = re.compile(r"0*([0-9]+)(?:[.,]00?)?")

Entry = tuple[Hashable, Hashable, Hashable]  # u, v and the layer


@dataclass
class Results:
    """The test results of a screen so far. A pair that several rows agree on counts once."""

    found: list[Entry] = field(default_factory=list)
    absent: list[Entry] = field(default_factory=list)
    files: list[dict[str, Any]] = field(default_factory=list)  # each one's rows, by their result


def read_results(paths: Sequence[str], network: MultilayerGraph, layer: Hashable) -> Results:
    """Read the results for one layer or, if that is None, for the layers that the rows name."""
    results = Results()
    nodes = _Labels(network.nodes, "node")
    layers = _Labels(network.layers, "layer")
    first_results: dict[Entry, tuple[bool, str]] = {}
    for file, rows in (table for path in paths for table in _tables(path)):
        counts = {"hits": 0, "misses": 0, "blank": 0}
        for line, record, is_hit in _outcomes(file, rows, needs_layer=layer is None):
            if is_hit is None:
                counts["blank"] += 1
                continue
            counts["hits" if is_hit else "misses"] += 1
            u, v = (nodes.find(record[end], file, line) for end in ("source", "target"))
            own = layers.find(record["layer"], file, line) if "layer" in record else layer
            if layer is not None and own != layer:
                raise file.error(line, f"this row is of layer {own!r}; pass --layer all")
            if u == v:
                raise file.error(line, f"both ends of the pair are {u!r}")
            if not is_hit and network.layers[own].has_edge(u, v):
                raise file.error(
                    line, f"({u!r}, {v!r}) is a miss here, but an edge of layer {own!r}"
                )

            if not network.layers[own].is_directed() and (v, u, own) in first_results:
                u, v = v, u
            if (u, v, own) not in first_results:
                first_results[u, v, own] = is_hit, f"{file.name}, line {line}"
                (results.found if is_hit else results.absent).append((u, v, own))
            was_hit, place = first_results[u, v, own]
            if was_hit != is_hit:
                raise file.error(
                    line, f"({u!r}, {v!r}) has the opposite result in {place}; keep one of the two"
                )
        _check_counts(file, **counts)
        results.files.append({"file": file.name, **counts})
    return results


def may_hold_results(path: Path) -> bool:
    try:
        return holds_results(path)
    except FileFormatError:  # the command did not write it so, and nobody can tell what it holds
        return True


class _ResultFile(TextFile):
    def _not_text(self, number: int) -> Exception:
        """The command's --encoding is that of the network, so it is no remedy here."""
        return self.error(number, 'this is not utf-8 text; save it as "CSV UTF-8" or as .xlsx')


def _tables(path: str) -> list[tuple[TextFile, Rows]]:
    """Return a file's table, or those of a workbook's sheets that list pairs."""
    file = _ResultFile(path)
    parts: list[TextFile] = [file]
    if file.can_reopen and marked_format(file) == "excel":
        parts = [sheet for sheet in sheets_of(file).values() if not sheet.is_hidden]
    tables = [(part, read_rows(part, LINK_TABLE)) for part in parts]
    tables = [(part, rows) for part, rows in tables if rows.header]
    if not tables:
        raise file.error(None, f"no row names the columns source, target and {RESULT}")
    return tables


def _result_columns(header: list[str]) -> list[int]:
    exact = [at for at, name in enumerate(header) if plain(name) == RESULT]
    return exact or [at for at, name in enumerate(header) if plain(name) in RESULT_WORDINGS]


def _columns(file: TextFile, rows: Rows, needs_layer: bool) -> dict[str, int]:
    found = matching_columns(rows.header, {}) | {RESULT: _result_columns(rows.header)}
    roles = ["source", "target", RESULT]
    if needs_layer or found["layer"]:
        roles.append("layer")
    for role in roles:
        if len(found[role]) != 1:
            raise file.error(
                rows.header_line,
                f"exactly one column must be called {role!r}, but they are {listing(rows.header)}",
            )
    return {role: found[role][0] for role in roles}


def _outcomes(
    file: TextFile, rows: Rows, needs_layer: bool
) -> Iterator[tuple[int, dict[str, str], bool | None]]:
    """Yield each row's line, its fields by role, and whether it is a hit: None if untested."""
    columns = _columns(file, rows, needs_layer)
    width = len(rows.header)
    first_lines: dict[str, int] = {}  # of each word
    for line, fields in rows.body:
        if trimmed(fields) == rows.header:  # a further round was pasted in with its header
            continue
        if any(fields[width:]):
            raise file.error(line, "the row has more fields than the header has names")
        record = {role: fields[at] if at < len(fields) else "" for role, at in columns.items()}
        word = _loosely(unguarded(record[RESULT]))
        if word in _BLANKS:
            yield line, record, None
        elif word in _HITS or word in _MISSES:
            first_lines.setdefault(word, line)
            yield line, record, word in _HITS
        else:
            raise file.error(
                line,
                f"the result {record[RESULT][:40]!r} is unclear; write yes or no, or leave it "
                "blank if the test gave no answer",
            )
    if "-" in first_lines and first_lines.keys() - {"+", "-"}:
        raise file.error(
            first_lines["-"],
            "beside results other than '+', a '-' may mean untested; write no, or leave it blank",
        )


def _check_counts(file: TextFile, hits: int, misses: int, blank: int) -> None:
    if not hits and not misses:
        raise file.error(None, f"no row has a result; write yes or no in the column {RESULT!r}")
    if blank and not misses:
        warnings.warn(
            f"{file.name} marks only hits, and its blank rows count as untested; if they were "
            "tested, write no there, or the estimates will be too high",
            stacklevel=2,
        )


def _loosely(text: str) -> str:
    """Drop what a spreadsheet or a typist changes: letter case, spacing, and a number's zeros."""
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else folded(text) or text


class _Labels:
    """Finds the network's node or layer that a field names."""

    def __init__(self, labels: Iterable[Hashable], kind: str) -> None:
        self._kind = kind
        self._exact = {str(label): label for label in labels}
        self._alike: dict[str, list[Hashable]] = {}
        for text, label in self._exact.items():
            self._alike.setdefault(_loosely(text), []).append(label)

    def find(self, written: str, file: TextFile, line: int) -> Hashable:
        if not written:
            raise file.error(line, f"the row has a result, but lacks a {self._kind}")
        text = str(typed_labels([written, "text"])[written])  # without our apostrophes
        alike = self._alike.get(_loosely(text), [])
        # A bare 7 may be what a spreadsheet has left of 007.
        may_have_lost_zeros = written.isdecimal() and written == _loosely(written)
        if text in self._exact and not may_have_lost_zeros:
            return self._exact[text]
        if len(alike) == 1:
            return alike[0]
        if alike:
            raise file.error(
                line,
                f"{written!r} could be any of the {self._kind}s {listing(alike)}; write it as "
                "--links did",
            )
        raise file.error(
            line,
            f"the network has no {self._kind} {text[:60]!r}{suggestion(text, self._exact)} If a "
            "spreadsheet has made a date of the name or rounded it, restore it",
        )
