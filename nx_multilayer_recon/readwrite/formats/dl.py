"""UCINET's DL: full and half matrices, edge lists and node lists, with one mode or two."""

import re
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from ..._utils.checks import listing
from ...exceptions import Remedy
from ...graph import MultilayerGraph
from ..builder import NetworkBuilder, require_modest_claim
from ..edge_rows import LayerRows
from ..files import Line, TextFile
from ..rows import Row
from ..values import Weights, is_plain_int
from .matrix import settle_direction
from .pajek import add_pair, add_wrapped_matrix

_KEYWORD = re.compile(
    r"(?P<embedded>(?:row|col(?:umn)?)?\s*labels\s*=?\s*embedded\s*:?)"
    r"|(?P<list>(?:row|col(?:umn)?|level|matrix)?\s*labels\s*:)"
    r"|\b(?P<key>n|nm|nr|nc|format|diagonal)\b\s*=?\s*(?P<value>\w+)",
    re.IGNORECASE,
)
_WORD = re.compile(r'"([^"]*)"|([^\s,"]+)')
_MATRICES = {"fullmatrix": "fm", "upperhalf": "uh", "lowerhalf": "lh"}
_LISTS = {"edgelist1": "el1", "edgelist2": "el2", "nodelist1": "nl1", "nodelist2": "nl2"}
_SHORT_NAMES = {short: name for name, short in (_MATRICES | _LISTS).items()} | {
    "edgelist": "edgelist1", "nodelist": "nodelist1",
}  # fmt: skip
_NEXT_MATRIX = ["!"]  # a row of a list


@dataclass
class _Header:
    settings: dict[str, str] = field(default_factory=dict)
    lists: dict[str, list[str]] = field(default_factory=dict)  # the lines of each list of labels
    embedded: set[str] = field(default_factory=set)  # "row" and "col", if the data have labels

    @property
    def format(self) -> str:
        given = self.settings.get("format", "fullmatrix")
        return _SHORT_NAMES.get(given, given)


def read_dl(
    file: TextFile,
    *,
    directed: bool | None = None,
    nodetype: Callable[[str], Hashable] | None = None,
    unknown: Any = (),
    two_mode: bool | None = None,
) -> MultilayerGraph:
    builder = NetworkBuilder(directed, nodetype, unknown=unknown, weighs_one=True)
    builder.reads(file, "dl")
    lines = file.lines()
    header, first_data = _read_header(file, lines)
    data = [(line, words) for line, text in chain([first_data], lines) if (words := _words(text))]
    if header.format not in _MATRICES | _LISTS:
        raise file.error(
            None,
            f"FORMAT {header.format.upper()} is not read; "
            f"export one of {listing(_MATRICES | _LISTS)}",
        )
    n_rows, n_columns, n_layers = _sizes(file, header)
    require_modest_claim(file, max(n_rows, n_columns), n_layers, sum(len(row) for _, row in data))
    names = _labels(file, header.lists.get("lev", header.lists.get("mat")), n_layers)
    layers = [builder.layer(name, file) for name in names or _numbered(n_layers)]
    rows = _labels(file, header.lists.get("row", header.lists.get("")), n_rows)
    columns = _labels(file, header.lists.get("col", header.lists.get("")), n_columns)
    if header.embedded and header.format in _MATRICES:
        rows, columns, data = _without_embedded(file, header, data, (n_rows, n_columns), n_layers)
    elif header.embedded:
        rows, columns = _embedded_in_lists(file, header, data, (n_rows, n_columns), (rows, columns))

    # NR and NC declare two modes, unless rows and columns have the same labels.
    is_two_mode = header.format.endswith("2") or (
        ("nr" in header.settings or "nc" in header.settings or bool(rows and columns))
        and not (rows and columns and set(rows) == set(columns))
    )
    if is_two_mode and n_rows == n_columns and not (rows or columns or header.format[-1] == "2"):
        if two_mode is None:
            cause = "NR equals NC, and no labels tell whether the rows are the same nodes as the "
            advice = "columns. If so, pass ", Remedy(two_mode=False), "; if not, "
            raise file.error(None, cause, *advice, Remedy(two_mode=True))
        is_two_mode = two_mode
    if two_mode and not is_two_mode:
        raise file.error(None, "the header declares one mode, so leave out ", Remedy(two_mode=...))
    if is_two_mode:
        rows = rows or _numbered(n_rows, "row ")
        columns = columns or _numbered(n_columns, "column ")
        _declare_sides(builder, file, rows, columns)
    else:
        rows = rows or columns or _numbered(n_rows)
        columns = columns or rows

    if header.format in _MATRICES:
        _add_matrices(builder, file, header, layers, data, rows, columns)
    else:
        _add_lists(builder, file, header, layers, data, rows, columns)
    for layer in layers:
        layer.add_nodes(*rows, *columns)
        if is_two_mode or header.format.endswith("half"):
            layer.directed = False
        else:
            settle_direction(layer)
        layer.is_matrix = not (is_two_mode or header.format.endswith("half"))
    return builder.build()


def _read_header(file: TextFile, lines: Iterator[Line]) -> tuple[_Header, Line]:
    """Return the header, and what follows DATA: on its line."""
    header = _Header()
    labels = None  # the list that is being read
    for number, whole_line in lines:
        line, *data = re.split(r"(?i)\bdata\s*:", whole_line, maxsplit=1)
        # Within a list, only a line that looks like a setting is one: a label may be "N 1".
        may_have_settings = labels is None or re.search("[=:]|(?i:embedded)", line)
        for found in _KEYWORD.finditer(line) if may_have_settings else ():
            labels = None
            if found["list"]:
                key = found["list"].strip().casefold()[:3]
                labels = header.lists.setdefault("" if key == "lab" else key, [])
                line = line[found.end() :]
                break
            if found["embedded"]:
                key = found["embedded"].strip().casefold()[:3]
                header.embedded |= {"row", "col"} if key == "lab" else {key}
            else:
                header.settings[found["key"].casefold()] = found["value"].casefold()
        if labels is not None and line.strip():
            labels.append(line.strip())
        if data:
            return header, (number, data[0])
    raise file.error(None, "the file has no DATA:")


def _sizes(file: TextFile, header: _Header) -> tuple[int, int, int]:
    n_rows = header.settings.get("nr", header.settings.get("n", ""))
    n_columns = header.settings.get("nc", header.settings.get("n", n_rows))
    n_layers = header.settings.get("nm", "1")
    if not all(is_plain_int(count) and int(count) > 0 for count in (n_rows, n_columns, n_layers)):
        raise file.error(None, "the header must give N, or NR and NC, as whole numbers from 1")
    return int(n_rows), int(n_columns), int(n_layers)


def _words(text: str) -> list[str]:
    if '"' not in text:
        return text.replace(",", " ").split()
    return [quoted or bare for quoted, bare in _WORD.findall(text)]


def _numbered(n: int, prefix: str = "") -> list[str]:
    return [f"{prefix}{i}" for i in range(1, n + 1)]


def _labels(file: TextFile, lines: list[str] | None, n: int) -> list[str]:
    if lines is None:
        return []
    words = [word for line in lines for word in _words(line)]
    labels = words if len(words) == n else [line.strip('",') for line in lines]
    if not len(set(labels)) == len(labels) == n:
        raise file.error(
            None, f"expected {n} different labels, beginning with {' '.join(words[:3])!r}"
        )
    return labels


def _declare_sides(
    builder: NetworkBuilder, file: TextFile, rows: list[str], columns: list[str]
) -> None:
    if shared := sorted(set(rows).intersection(columns)):
        raise file.error(
            None,
            f"the row and column labels differ, but both have {shared[0]!r}; make them all the "
            "same for one mode, or all different for two",
        )
    for side, labels in enumerate((rows, columns)):
        builder.nodes.update({label: {"bipartite": side} for label in labels})


def _without_embedded(
    file: TextFile, header: _Header, data: list[Row], shape: tuple[int, int], n_layers: int
) -> tuple[list[str], list[str], list[Row]]:
    """Take the labels out of full matrices: first the columns', then one in each row."""
    n_rows, n_columns = shape
    cells = [(line, word) for line, words in data for word in words]
    n_above = n_columns if "col" in header.embedded else 0
    n_beside = int("row" in header.embedded)
    size = n_above + n_rows * (n_beside + n_columns)
    is_whole = header.format == "fullmatrix" and header.settings.get("diagonal") != "absent"
    if not is_whole or len(cells) != n_layers * size:
        raise file.error(
            None, "with LABELS EMBEDDED, each matrix must be full and have all of its labels"
        )
    found = set()
    entries = []
    for first in range(0, len(cells), size):
        above = tuple(word for _, word in cells[first : first + n_above])
        starts = range(first + n_above, first + size, n_beside + n_columns)
        found.add((tuple(cells[at][1] for at in starts if n_beside), above))
        entries += [
            (cells[at][0], [word for _, word in cells[at + n_beside : at + n_beside + n_columns]])
            for at in starts
        ]
    rows, columns = found.pop()
    if found or len(set(rows)) < len(rows) or len(set(columns)) < len(columns):
        raise file.error(None, "the embedded labels repeat, or differ between the matrices")
    return list(rows), list(columns), entries


def _embedded_in_lists(
    file: TextFile,
    header: _Header,
    data: list[Row],
    shape: tuple[int, int],
    listed: tuple[list[str], list[str]],
) -> tuple[list[str], list[str]]:
    """Return the labels of the rows and the columns, in the order in which they are first met."""
    n_ends = 2 if header.format.startswith("edge") else None
    ends = [words[:n_ends] for _, words in data if words != _NEXT_MATRIX]
    if header.format.endswith("2"):
        sides = [words[0] for words in ends], [v for words in ends for v in words[1:]]
    else:
        sides = ([label for words in ends for label in words],) * 2
    found = []
    for side, known, met, n in zip(("row", "col"), listed, sides, shape, strict=True):
        is_embedded = side in header.embedded or not header.format.endswith("2")
        labels = list(dict.fromkeys([*known, *met])) if is_embedded else known
        if len(labels) > n:
            raise file.error(
                None, f"the header declares {n} nodes, but the data name {len(labels)}"
            )
        if is_embedded and len(labels) < n:
            file.notes.append(
                f"left out {n - len(labels):,} of the {n:,} nodes, which have no label"
            )
        found.append(labels)
    return found[0], found[1]


def _add_matrices(
    builder: NetworkBuilder,
    file: TextFile,
    header: _Header,
    layers: list[LayerRows],
    data: list[Row],
    rows: list[str],
    columns: list[str],
) -> None:
    has_diagonal = header.settings.get("diagonal", "present") != "absent"
    texts = [(line, word) for line, words in data for word in words]
    n_rows, n_columns = len(rows), len(columns)
    if (header.format != "fullmatrix" or not has_diagonal) and n_rows != n_columns:
        raise file.error(None, "a half matrix, or one without its diagonal, must be square")
    size = n_rows * n_columns if header.format == "fullmatrix" else n_rows * (n_rows + 1) // 2
    size -= 0 if has_diagonal else n_rows
    if len(texts) != size * len(layers):
        raise file.error(
            None,
            f"N={n_rows} and NM={len(layers)} need {size * len(layers):,} entries, "
            f"but there are {len(texts):,}",
        )
    listed = {}
    for i, u in enumerate(rows):
        before = [] if header.format == "upperhalf" else columns[:i]
        after = [] if header.format == "lowerhalf" else columns[i + 1 :]
        listed[u] = before + (columns[i : i + 1] if has_diagonal else []) + after
    remaining = iter(texts)
    for layer in layers:
        add_wrapped_matrix(builder, layer, listed, remaining)


def _add_lists(
    builder: NetworkBuilder,
    file: TextFile,
    header: _Header,
    layers: list[LayerRows],
    data: list[Row],
    rows: list[str],
    columns: list[str],
) -> None:
    def node(line: int, word: str, side: str, labels: list[str]) -> str:
        if side in header.embedded or (header.embedded and header.format.endswith("1")):
            return word
        if not is_plain_int(word) or not 0 < int(word) <= len(labels):
            raise file.error(line, f"the node {word[:40]!r} is no number from 1 to {len(labels)}")
        return labels[int(word) - 1]

    weights = Weights(file, ".")
    number = 0
    for line, words in data:
        if words == _NEXT_MATRIX:
            number += 1
            continue
        if number >= len(layers):
            raise file.error(line, f"the data have more matrices than NM={len(layers)}")
        file.n_rows += 1
        layer = layers[number]
        u = node(line, words[0], "row", rows)
        if header.format.startswith("node"):
            for word in words[1:]:
                layer.add_edge(line, u, node(line, word, "col", columns), {})
            continue
        if len(words) > 3:
            raise file.error(line, "expected 'from to [weight]'")
        if len(words) == 1:  # a node without edges
            continue
        v = node(line, words[1], "col", columns)
        weight: Any = words[2] if words[2:] else None
        if weight not in (None, "NA") and weight not in builder.no_answer:
            weight = weights.read(line, weight)
        if cause := add_pair(layer, line, u, v, weight):
            file.skipped[cause] += 1
    if number < len(layers) - 1:
        raise file.error(None, f"NM={len(layers)} needs a line with ! between the matrices")
