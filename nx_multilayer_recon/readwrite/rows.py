"""The one way from a file to rows: its separator, its title and its header."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, product, repeat
from typing import Any, TypeAlias

from ..exceptions import InputError, Remedy
from .files import Line, TextFile
from .values import is_number

Row: TypeAlias = tuple[int, list[str]]
Block: TypeAlias = tuple[Sequence[int], dict[int, list[Any]]]  # lines, and columns by position

SPACES = " "
_SEPARATORS = ("\t", ";", ",", "|", SPACES)
SAMPLE_LINES = 100
_BLOCK_ROWS = 4000
_COMMENT = re.compile(r"\s*[#%]+(\s|$)")  # "#tag" is a label
_LETTER = re.compile(r"[^\W\d]")
_QUOTED = re.compile(r'"[^"]*"')


@dataclass(frozen=True)
class Form:
    """What a format can tell of a row by itself."""

    fits: Callable[[list[str]], bool]  # as data
    n_named: Callable[[list[str]], int] = lambda fields: 0  # columns; two make it the header
    is_text: Callable[[list[str]], bool] = lambda fields: False  # surely a title or a header
    keeps_na: bool = False  # R's bare NA, which otherwise is a blank


@dataclass(frozen=True)
class Rows:
    """The rows below the header that are not empty. They can be read once."""

    header: list[str]
    header_line: int  # 0 if there is no header
    title: list[Row]
    sample: list[Row]  # the first ones
    body: Iterator[Row]
    blanks_na: bool = False  # R's bare NA has become a blank
    unsplit: tuple[TextFile, Iterator[Line], str] | None = None  # after the sample; its separator


def read_rows(
    file: TextFile, form: Form, delimiter: str | None = None, lines: Iterable[Line] | None = None
) -> Rows:
    """Take as the header the line that names most columns, or else the last text above the data."""
    if delimiter is not None and (len(str(delimiter)) != 1 or delimiter in '"\r\n'):
        raise InputError(f"delimiter must be one character, not {delimiter!r}")
    separators: tuple[str, ...] = (
        _SEPARATORS if not (file.delimiter or delimiter) else (str(file.delimiter or delimiter),)
    )
    lines = iter(file.lines() if lines is None else lines)
    sample = list(islice(lines, SAMPLE_LINES))
    if len(separators) > 1:  # only those that occur need to be tried
        text = "".join(line for _, line in sample)
        separators = tuple(mark for mark in separators if mark in text) or (SPACES,)
        separators += (SPACES,) * ("\t" in text and SPACES not in separators)
    header_line, header, separator = _named_header(sample, form, separators)
    separator = separator or _best_separator(file, sample, form, separators)
    if separator == ";":
        file.usual_decimal = ","
    title = [
        (n, trimmed(split(line, separator) or []))
        for n, line in sample
        if n < header_line and not is_comment(line)
    ]
    below = [line for line in sample if line[0] > header_line]
    # R quotes all text, so that its bare NA is a blank.
    first = next((line for n, line in sample if n >= header_line and not is_comment(line)), "")
    bare = trimmed(split(_QUOTED.sub("", first), separator) or [])
    is_r = '"' in first and all(not text or text == "NA" or is_number(text) for text in bare)
    is_r &= any(separator not in text for text in _QUOTED.findall(first))

    blanks_na = is_r and not form.keeps_na
    file.comments = {n for n, line in sample if n < header_line and is_comment(line)}
    first_rows = list(split_rows(file, below, separator, len(header), blanks_na))
    while not header_line and first_rows and form.is_text(first_rows[0][1]):
        title.append(first_rows.pop(0))
    if title and not header_line:
        header_line = title[-1][0]
        header = trimmed(title.pop()[1])
    if is_r and header and first_rows and len(first_rows[0][1]) == len(header) + 1:
        header = ["", *header]  # R gives its column of row names no name
    rest = split_rows(file, lines, separator, len(header), blanks_na)
    file.comments.update(number for number, _ in title)
    body = chain(first_rows, rest)
    return Rows(header, header_line, title, first_rows, body, blanks_na, (file, lines, separator))


def in_columns(
    rows: Rows, used: Sequence[int], wrong_width: Callable[[int, list[str]], Exception]
) -> Iterator[Block]:
    """Yield the `used` columns of the body in blocks, which is much faster than row by row."""
    width = len(rows.header)

    def transposed(some: Iterator[Row]) -> Iterator[Block]:
        while block := list(islice(some, _BLOCK_ROWS)):
            for line, fields in block:
                if len(fields) < width or any(fields[width:]):
                    raise wrong_width(line, fields)
            yield [line for line, _ in block], {at: [row[at] for _, row in block] for at in used}

    if rows.unsplit is None:
        yield from transposed(rows.body)
        return
    yield from transposed(iter(rows.sample))
    file, lines, separator = rows.unsplit
    while block := list(islice(lines, _BLOCK_ROWS)):
        numbers, texts = zip(*block, strict=True)
        fields = None if rows.blanks_na else _plain_fields(texts, separator, width)
        if fields is None:
            yield from transposed(split_rows(file, block, separator, width, rows.blanks_na))
        else:
            yield numbers, {at: list(map(str.strip, fields[at::width])) for at in used}


def _plain_fields(lines: Sequence[str], separator: str, width: int) -> list[str] | None:
    """Split lines all at once, unless some may be quoted, a comment, or of another width."""
    text = separator.join(lines)
    if any(mark in text for mark in '"#%') or (separator == SPACES and "\t" in text):
        return None
    if set(map(str.count, lines, repeat(separator))) != {width - 1}:
        return None
    fields = text.split(separator)
    return None if separator == SPACES and "" in fields else fields


def split_rows(
    file: TextFile, lines: Iterable[Line], separator: str, width: int = 0, is_r: bool = False
) -> Iterator[Row]:
    """Yield the rows that are not empty. A comment that is `width` fields wide is refused."""
    not_available = re.compile(r'("[^"]*")|(?<![^{0}])NA(?![^{0}])'.format(re.escape(separator)))
    for number, line in lines:
        if is_r and "NA" in line:
            line = not_available.sub(lambda found: found[1] or '""', line)
        fields = split(line, separator)
        if line[:1] in "#% \t" and is_comment(line):
            if separator != SPACES and len(fields or []) == width > 2:
                raise file.error(
                    number, "is this a comment or an edge? Remove it, or quote the label"
                )
            file.comments.add(number)
        elif fields is None:
            raise file.error(number, "a quote is not closed, or a quoted field is too long")
        elif any(fields):
            yield number, fields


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
        fields = [field.strip() for field in line.split(separator)]
    if separator != "\t" or any(field.count('"') % 2 for field in fields):
        return None
    # Between tabs, quotes may be part of a name, as in "Weird Al" Yankovic.
    return [field[1:-1] if _QUOTED.fullmatch(field) else field for field in fields]


def trimmed(fields: list[str]) -> list[str]:
    end = len(fields)
    while end and not fields[end - 1]:
        end -= 1
    return fields[:end]


def is_comment(line: str) -> bool:
    return line[:1] in "#% \t" and _COMMENT.match(line) is not None


def _only_spaces(line: str) -> bool:
    words = _QUOTED.sub("", line).split()
    if len(words) < 3 and '"' not in line:
        return not any(mark in line for mark in ",;|")
    return all(is_number(word) or not any(mark in word for mark in ",;|") for word in words)


def _named_header(
    sample: list[Line], form: Form, separators: Sequence[str]
) -> tuple[int, list[str], str | None]:
    best: Any = (-1, 0), 0, [], None
    with_words = [(number, line) for number, line in sample if _LETTER.search(line)]
    for (number, line), separator in product(with_words, separators):
        bare = line.lstrip("#% ")
        if separator != SPACES or not any(mark in bare for mark in ",;|\t"):
            names = trimmed(split(bare, separator) or [])
            if len(names) > 1 and (n_named := form.n_named(names)) > 1:
                # A title such as "ties from people to people by type" has words to spare.
                rank = -n_named, (len(names) - n_named) * (separator == SPACES)
                best = (rank, number, names, separator) if rank < best[0] else best
    return best[1:]


def _best_separator(
    file: TextFile, sample: list[Line], form: Form, separators: Sequence[str]
) -> str:
    if len(separators) == 1:
        return separators[0]

    def score(separator: str) -> tuple[int, bool, int]:
        # Labels may hold spaces, so spaces separate only if commas are within numbers.
        usable = (
            line
            for _, line in sample
            if not is_comment(line) and (separator != SPACES or _only_spaces(line))
        )
        split_lines = [trimmed(split(line, separator) or []) for line in usable]
        fitting = [fields for fields in split_lines if fields and form.fits(fields)]
        # Fields between tabs may hold any other mark, but hardly any field holds a tab.
        is_tabbed = separator == "\t" and len(fitting) > 0 and min(map(len, fitting)) > 1
        return len(fitting), is_tabbed, sum(map(len, fitting or split_lines))

    scores = {separator: score(separator) for separator in separators}
    best = max(scores, key=scores.__getitem__)
    widths = {len(split(line, SPACES) or ()) for _, line in sample if not is_comment(line)}
    by_spaces = scores.get(SPACES, (0, False, 0))
    fits_spaces_too = by_spaces[0] == scores[best][0] and by_spaces[2] > scores[best][2]
    if best == "\t" and fits_spaces_too and len(widths) == 1:
        raise file.error(
            sample[0][0],
            "it is unclear whether spaces separate fields too; pass ",
            Remedy(delimiter="\t"),
            " or ",
            Remedy(delimiter=" "),
        )
    return best


def numeric_rows(file: TextFile, widths: range, form: str) -> Rows:
    """Read a format whose rows all have one of these widths, and numbers."""
    rows = read_rows(
        file, Form(lambda row: len(row) in widths, is_text=lambda row: not any(map(is_number, row)))
    )
    if not rows.sample:
        raise file.error(None, f"the file has no rows of '{form}', with numbers")
    for number, fields in rows.title[-1:]:  # two like rows are data, not a title and a header
        if len(trimmed(fields)) == len(rows.header) in widths:
            raise file.error(number, f"expected '{form}', with numbers")
    number = rows.sample[0][0]
    width = len(trimmed(rows.sample[0][1]))
    if width not in widths:
        raise file.error(number, f"expected '{form}', but found {width} field(s)")
    return replace(rows, header=[f"column {i}" for i in range(width)])
