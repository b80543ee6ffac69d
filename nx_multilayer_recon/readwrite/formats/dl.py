"""UCINET's DL, with a full matrix for each relation."""

import re
from collections.abc import Callable, Hashable, Iterator
from itertools import chain

from ...graph import MultilayerGraph
from ..builder import NetworkBuilder
from ..files import File, Line, TextFile
from ..values import is_plain_int
from .pajek import MOST_NODES, add_wrapped_matrix

_KEYWORD = re.compile(
    r"(?P<list>(?:row|col(?:umn)?|level|matrix)?\s*labels\s*:)|(?P<embedded>labels\s+embedded)"
    r"|\b(?P<key>n|nm|nr|nc|format|diagonal)\b\s*=?\s*(?P<value>\w+)",
    re.IGNORECASE,
)
_WORD = re.compile(r'"([^"]*)"|([^\s,"]+)')


def read_dl(
    path: File,
    *,
    directed: bool | None = None,
    nodetype: Callable[[str], Hashable] | None = None,
    encoding: str = "utf-8",
) -> MultilayerGraph:
    file, builder = TextFile(path, encoding), NetworkBuilder(directed, nodetype)
    lines = file.lines()
    settings, lists, first_data = _header(file, lines)
    for key, read in (("format", ("fullmatrix", "fm")), ("diagonal", ("present",))):
        if settings.get(key, read[0]) not in read:
            raise file.error(
                None,
                f"{key.upper()} {settings[key].upper()} is not read; export a full matrix with "
                "its diagonal",
            )
    counts = settings.get("n", settings.get("nr", "")), settings.get("nm", "1")
    if settings.get("nc", counts[0]) != counts[0]:
        raise file.error(None, "a matrix whose NR and NC differ is not read; export an edge table")
    if not all(is_plain_int(count) and 0 < int(count) <= MOST_NODES for count in counts):
        raise file.error(None, f"the header must give N and NM, from 1 to {MOST_NODES:,}")
    N, L = map(int, counts)
    texts = [
        (n, text) for n, line in chain(first_data, lines) for text in line.replace(",", " ").split()
    ]
    if len(texts) != L * N * N:
        raise file.error(
            None, f"N={N} and NM={L} need {L * N * N:,} entries, but there are {len(texts):,}"
        )
    rows, columns = (_labels(file, lists.get(key, lists.get("")), N) for key in ("row", "col"))
    if "row" in lists and "col" in lists and rows != columns:
        raise file.error(None, "the row and column labels differ; export an edge table")
    labels = columns if "col" in lists else rows
    for number, name in enumerate(_labels(file, lists.get("lev", lists.get("mat")), L)):
        add_wrapped_matrix(
            file, builder.layer(name, file), labels, texts[number * N * N : (number + 1) * N * N]
        )
    return builder.build()


def _header(
    file: TextFile, lines: Iterator[Line]
) -> tuple[dict[str, str], dict[str, list[str]], list[Line]]:
    """Return the settings, the lines of each list of labels, and what follows DATA: on its line."""
    settings: dict[str, str] = {}
    lists: dict[str, list[str]] = {}
    current = None
    for number, line in lines:
        line, *data = re.split(r"(?i)\bdata\s*:", line, maxsplit=1)
        # Within a list, only a line that looks like a setting is one: a label may be "N 1".
        for found in (
            _KEYWORD.finditer(line)
            if current is None or re.search("[=:]|(?i:embedded)", line)
            else ()
        ):
            if found["embedded"]:
                raise file.error(
                    number, "LABELS EMBEDDED is not read; list the labels in the header"
                )
            if found["list"]:
                key = found["list"].strip().casefold()[:3]
                current, line = (
                    lists.setdefault("" if key == "lab" else key, []),
                    line[found.end() :],
                )
                break
            settings[found["key"].casefold()], current = found["value"].casefold(), None
        if current is not None and line.strip():
            current.append(line.strip())
        if data:
            return settings, lists, [(number, data[0])]
    raise file.error(None, "the file has no DATA:")


def _labels(file: TextFile, lines: list[str] | None, n: int) -> list[str]:
    if lines is None:
        return [str(i) for i in range(1, n + 1)]
    words = [quoted or bare for line in lines for quoted, bare in _WORD.findall(line)]
    labels = words if len(words) == n else [line.strip('",') for line in lines]
    if not len(set(labels)) == len(labels) == n:
        raise file.error(
            None, f"expected {n} different labels, beginning with {' '.join(words[:3])!r}"
        )
    return labels
