"""Telling a header of unknown words from a first edge."""

from collections.abc import Iterable
from itertools import chain, islice, takewhile

from ..exceptions import Remedy
from .layer_rows import LayerRows, Pair
from .values import is_plain_int

_FEWEST_TO_COMPARE = 4  # edges
_MOST_HEAD_ROWS = 5


def settle_first_rows(layers: Iterable[LayerRows], is_table: bool = False) -> None:
    """Drop a first edge of strange nodes that all files share, and refuse a doubtful one.

    In a table with a layer column, the header would also be a layer of its own.
    """
    filled = [layer for layer in layers if layer.edges]
    if not is_table:
        _settle_titles(filled)
    firsts = [
        layer
        for layer in filled[: 1 if is_table else None]
        if not is_table or len(layer.edges) == 1
    ]
    pairs = [next(iter(layer.edges)) for layer in firsts]
    if all(any(map(is_plain_int, pair)) for pair in pairs):
        return
    skipped = {id(layer) for layer in firsts}
    rest = [pair for layer in filled for pair in islice(layer.edges, id(layer) in skipped, None)]
    elsewhere = set(chain.from_iterable(rest))
    for layer, pair in zip(firsts, pairs, strict=True):
        if not _is_alone(pair, elsewhere):
            continue
        is_repeated = pairs.count(pair) > 1
        stands_out = _stands_out(pair, elsewhere)
        is_telling = len(rest) >= _FEWEST_TO_COMPARE + is_table * (len(filled) - 1) and (
            is_table or is_repeated
        )
        if pairs.count(pair) == len(pairs) > 1 and stands_out:
            layer.drop_first_edge()
        elif stands_out or is_telling:
            raise _is_it_a_header(layer, 0, pair)


def _is_it_a_header(layer: LayerRows, edge: int, pair: Pair) -> Exception:
    return layer.origins[edge].error(
        layer.lines[edge],
        "is this a header? If so, name the columns by its words, as in ",
        Remedy(source=pair[0], target=pair[1]),
        ". If it is an edge, move it further down",
    )


def _settle_titles(layers: list[LayerRows]) -> None:
    """Several rows of words above nothing but numbers are a title and a header."""
    heads = [
        list(takewhile(lambda pair: not any(map(is_plain_int, pair)), x.edges)) for x in layers
    ]
    if not 1 < max(map(len, heads), default=0) <= _MOST_HEAD_ROWS:
        return
    bodies = (
        islice(layer.edges, len(head), None) for layer, head in zip(layers, heads, strict=True)
    )
    nodes = set(chain.from_iterable(chain.from_iterable(bodies)))
    if len(nodes) < _FEWEST_TO_COMPARE or not all(map(is_plain_int, nodes)):
        return
    is_shared = len(layers) > 1 and all(heads) and len({head[-1] for head in heads}) == 1
    for layer, head in zip(layers, heads, strict=True):
        if is_shared:
            for _ in head:
                layer.drop_first_edge()
        elif len(head) > 1:
            raise _is_it_a_header(layer, len(head) - 1, head[-1])


def _is_alone(pair: Pair, elsewhere: set[str]) -> bool:
    return bool(elsewhere) and not any(map(is_plain_int, pair)) and elsewhere.isdisjoint(pair)


def _stands_out(pair: Pair, elsewhere: set[str]) -> bool:
    """Tell whether the other nodes are numbers, or only this pair is like "Person A, Person B"."""
    u, v = pair
    stem = pair[0][:-1]
    if len(stem) > 1 and v[:-1] == stem and (u[-1] + v[-1]).casefold() in ("12", "ab", "ij"):
        return not any(text.startswith(stem) for text in elsewhere)
    return len(elsewhere) > 2 and all(map(is_plain_int, elsewhere))
