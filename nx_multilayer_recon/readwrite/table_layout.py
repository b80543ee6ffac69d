"""The shape of an edge table: its header, its separator, and the rows that fit them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from .columns import REQUIRED, Column, matching_columns, plain, role_of
from .fields import SPACES, Row, best_separator, is_comment, rows, separators_to_try, split, trimmed
from .files import Line, TextFile


@dataclass(frozen=True)
class Layout:
    separator: str
    header_line: int  # 0 if there is no header
    names: list[str]


def find_layout(
    file: TextFile, sample: list[Line], wanted: Mapping[str, Column], delimiter: str | None
) -> Layout:
    return _with_gephi_direction(_by_header_or_position(file, sample, wanted, delimiter), sample)


def table_rows(file: TextFile, lines: Iterable[Line], layout: Layout) -> Iterator[Row]:
    """Yield rows that are as wide as the header."""
    width, separator = len(layout.names), layout.separator

    def is_data(number: int, line: str) -> bool:
        if not is_comment(line):
            return True
        if (
            separator != SPACES
            and len(split(line, separator) or []) == width
            and layout.header_line
        ):
            raise file.error(number, "is this a comment or an edge? Remove it, or quote the label")
        return False

    for number, fields in rows(file, (line for line in lines if is_data(*line)), separator):
        if len(fields) != width and (len(fields) < width or any(fields[width:])):
            raise file.error(number, f"the row has {len(fields)} fields, but the table has {width}")
        if fields[:width] != layout.names:  # joined files repeat the header
            yield number, fields


def _by_header_or_position(
    file: TextFile, sample: list[Line], wanted: Mapping[str, Column], delimiter: str | None
) -> Layout:
    """Take the first line that names the columns as the header. What is above it is a title."""
    if not sample:
        raise file.error(None, "the file is empty")
    by_name = {role: given for role, given in wanted.items() if not isinstance(given, int)}
    by_position = [given for given in wanted.values() if isinstance(given, int)]
    candidates = []
    for order, (number, line) in enumerate(sample):
        for separator in separators_to_try(delimiter):
            bare = line.lstrip("#% ")
            names = trimmed(split(bare, separator) or [])
            if separator == SPACES and any(mark in bare for mark in ",;|\t"):
                continue
            found = matching_columns(names, by_name)
            n_found = sum(bool(found[role]) for role in REQUIRED)
            if n_found >= 2:
                # A title such as "ties from people to people by type" has words to spare.
                spare = sum(role_of(name) is None for name in names) * (separator == SPACES)
                is_exact = n_found == len(REQUIRED)
                candidates.append(((not is_exact, spare, order), Layout(separator, number, names)))
    has_positions = all(isinstance(wanted[role], int) for role in REQUIRED)
    data = [line for line in sample if not is_comment(line[1])]
    if candidates:
        (is_partial, _, _), layout = min(candidates, key=lambda candidate: candidate[0])
        if not (has_positions and is_partial and data and layout.header_line > data[0][0]):
            return layout
    if not has_positions or not data:
        number, line = max(sample[:10], key=lambda row: len(re.findall(r"[^,;\t|]+", row[1])))
        raise file.error(
            number,
            f"no header names the source, target and layer columns in {line[:60]!r}. Give their "
            "names with source=, target= and layer=, or without a header their positions from 0. "
            "For an adjacency matrix, use format='matrices'",
        )
    separator = best_separator(file, data, lambda fields: len(fields) > max(by_position), delimiter)
    first = split(data[0][1], separator) or []
    return Layout(separator, 0, [f"column {i}" for i in range(len(first))])


def _with_gephi_direction(layout: Layout, sample: list[Line]) -> Layout:
    """Gephi's column "Type" holds no layers, but Directed or Undirected."""
    names = list(map(plain, layout.names))
    if "type" in names and "directed" not in names:
        at = names.index("type")
        body = (split(line, layout.separator) for n, line in sample if n > layout.header_line)
        values = {plain(fields[at]) for fields in body if fields and any(fields[at : at + 1])}
        if values and values <= {"directed", "undirected"}:
            return replace(layout, names=[*layout.names[:at], "directed", *layout.names[at + 1 :]])
    return layout
