"""From lines to fields: splitting, and finding the separator."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeAlias

from ..exceptions import InputError
from .files import Line, TextFile
from .values import is_number

Row: TypeAlias = tuple[int, list[str]]

SPACES = " "
SEPARATORS = ("\t", ";", ",", "|", SPACES)
SAMPLE_LINES = 100
_COMMENT = re.compile(r"\s*[#%]+(\s|$)")  # "#tag" is a label
_QUOTED = re.compile(r'"[^"]*"')


def separators_to_try(delimiter: str | None) -> tuple[str, ...]:
    if delimiter is not None and (len(str(delimiter)) != 1 or delimiter in '"\r\n'):
        raise InputError(f"delimiter must be one character, not {delimiter!r}")
    return SEPARATORS if delimiter is None else (delimiter,)


def is_comment(line: str) -> bool:
    return line[0] in "#% \t" and _COMMENT.match(line) is not None


def split(line: str, separator: str) -> list[str] | None:
    """Return a line's fields without their spaces and quotes, or None if a quote is not closed."""
    if '"' not in line:
        return line.split() if separator == SPACES else list(map(str.strip, line.split(separator)))
    if separator == SPACES:
        line = line.strip().replace("\t", " ")
    elif '" ' in line and '"" ' not in line:  # csv refuses spaces after a closing quote
        line = re.sub(rf'" +(?={re.escape(separator)}|$)', '"', line)
    try:
        reader = csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True)
        return [field.strip() for field in next(reader)]
    except csv.Error:
        return None


def rows(file: TextFile, lines: Iterable[Line], separator: str) -> Iterator[Row]:
    """Yield the rows that are not empty."""
    file.usual_decimal = "," if separator == ";" else "."
    for number, line in lines:
        fields = split(line, separator)
        if fields is None:
            raise file.error(number, "a quote is not closed, or a quoted field is too long")
        if any(fields):
            yield number, fields


def headerless_rows(
    file: TextFile,
    lines: Iterable[Line],
    fits: Callable[[list[str]], bool],
    delimiter: str | None = None,
    trim: bool = True,
) -> Iterator[Row]:
    """Split by the separator under which most lines fit. Drop comments and trailing blanks."""
    lines = (line for line in lines if not is_comment(line[1]))
    sample = list(islice(lines, SAMPLE_LINES))
    separator = best_separator(file, sample, fits, delimiter)
    for row in rows(file, chain(sample, lines), separator):
        yield row if row[1][-1] or not trim else (row[0], trimmed(row[1]))


def best_separator(
    file: TextFile, sample: list[Line], fits: Callable[[list[str]], bool], delimiter: str | None
) -> str:
    def score(separator: str) -> tuple[int, int]:
        # Labels may hold spaces, so spaces separate only if commas are within numbers.
        usable = (line for _, line in sample if separator != SPACES or _only_spaces(line))
        split_lines = [trimmed(split(line, separator) or []) for line in usable]
        fitting = [fields for fields in split_lines if fits(fields)]
        return len(fitting), sum(map(len, fitting or split_lines))

    scores = {separator: score(separator) for separator in separators_to_try(delimiter)}
    best = max(scores, key=scores.__getitem__)
    if best == SPACES and scores.get("\t", (0,))[0] == scores[best][0] > 0:
        raise file.error(
            sample[0][0], "it is unclear whether spaces separate fields too; pass delimiter="
        )
    return best


def numeric_rows(file: TextFile, widths: range, form: str) -> Iterator[Row]:
    """Yield the rows of a format that has numbers in each row, and rows of one width.

    First rows without any number are a title or a header.
    """
    width = header_width = 0
    for number, fields in headerless_rows(file, file.lines(), lambda row: len(row) in widths):
        if not width and not any(map(is_number, fields)):
            if len(fields) == header_width:  # two like rows are data, not a title and a header
                raise file.error(number, f"expected '{form}', with numbers")
            header_width = len(fields) * (len(fields) in widths)
            continue
        width = width or len(fields)
        if len(fields) != width or width not in widths or not all(fields):
            like = " like the first row" if len(fields) != width else ""
            raise file.error(number, f"expected '{form}'{like}, but found {len(fields)} field(s)")
        yield number, fields
    if not width:
        raise file.error(None, f"the file has no rows of '{form}'")


def trimmed(fields: list[str]) -> list[str]:
    end = len(fields)
    while end and not fields[end - 1]:
        end -= 1
    return fields[:end]


def _only_spaces(line: str) -> bool:
    words = _QUOTED.sub("", line).split()
    if len(words) < 3 and '"' not in line:
        return not any(mark in line for mark in ",;|")
    return all(is_number(word) or not any(mark in word for mark in ",;|") for word in words)
