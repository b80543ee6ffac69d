"""Rows that read without an error, and are still most likely not what their author meant."""

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from ..exceptions import SpellingWarning
from .builder import LayerRows, NetworkBuilder, Origin, Pair
from .values import is_plain_int

_FEWEST_TO_COMPARE = 4  # edges
_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!)")


def refuse_header_as_layer(builder: NetworkBuilder, origin: Origin) -> None:
    """Refuse a headerless table whose first edge shares nothing with the rest."""
    filled = [layer for layer in builder.layers.values() if layer.edges]
    if filled and len(filled[0].edges) == 1:
        first, *others = filled
        pair, rest = next(iter(first.edges)), [pair for layer in others for pair in layer.edges]
        elsewhere = set(chain.from_iterable(rest))
        is_telling = len(rest) >= len(others) + _FEWEST_TO_COMPARE
        if _is_alone(pair, elsewhere) and (is_telling or _stands_out(pair, elsewhere)):
            raise origin.error(
                first.lines[0],
                "is this the header? If so, give the columns by these names rather than by "
                "position. If it is an edge, move it further down",
            )


def refuse_header_as_edge(layers: Iterable[LayerRows]) -> None:
    """Refuse a layer file whose first edge is about nodes that seem to be the columns' names."""
    filled = [layer for layer in layers if layer.edges]
    firsts = Counter(next(iter(layer.edges)) for layer in filled)
    rest = [pair for layer in filled for pair in islice(layer.edges, 1, None)]
    elsewhere = set(chain.from_iterable(rest))
    for layer in filled:
        pair = next(iter(layer.edges))
        is_telling = len(rest) >= _FEWEST_TO_COMPARE and firsts[pair] > 1
        if _is_alone(pair, elsewhere) and (is_telling or _stands_out(pair, elsewhere)):
            raise layer.origin.error(
                layer.lines[0],
                "is this a header? If so, name the columns source and target, or put '# ' first. "
                "If it is an edge, move it further down",
            )


def check_labels(builder: NetworkBuilder, origin: Origin, ignore_case: bool | None) -> None:
    """Refuse a spreadsheet's errors, and layers that differ only in letter case.

    Nodes may differ so, as genes do, and only get a warning.
    """
    nodes = builder.node_keys()
    for text in filter(_SPREADSHEET_ERROR.fullmatch, chain(nodes, builder.layers)):
        raise origin.error(builder.line_of(text), f"{text} is a spreadsheet's error, not a name")
    if ignore_case is not None:
        return
    for usual, other in _near_twins(builder.layers):
        raise origin.error(
            next(iter(builder.layers[other].lines), None),
            f"are {usual!r} and {other!r} one layer? Pass ignore_case=True or ignore_case=False",
        )
    for usual, other in _near_twins(nodes):
        cause = f"{usual!r} and {other!r} are read as two nodes; if one, pass ignore_case=True"
        warnings.warn(str(origin.error(builder.line_of(other), cause)), SpellingWarning, 3)
        break


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _near_twins(texts: Iterable[str]) -> Iterator[tuple[str, str]]:
    first: dict[str, str] = {}
    return ((first[folded(t)], t) for t in texts if first.setdefault(folded(t), t) != t)


def _is_alone(pair: Pair, elsewhere: set[str]) -> bool:
    return bool(elsewhere) and not any(map(is_plain_int, pair)) and elsewhere.isdisjoint(pair)


def _stands_out(pair: Pair, elsewhere: set[str]) -> bool:
    """Tell whether the other nodes are numbers, or only this pair is like "Person A, Person B"."""
    (u, v), stem = pair, pair[0][:-1]
    if len(stem) > 1 and v[:-1] == stem and (u[-1] + v[-1]).casefold() in ("12", "ab", "ij"):
        return not any(text.startswith(stem) for text in elsewhere)
    return len(elsewhere) > 2 and all(map(is_plain_int, elsewhere))
