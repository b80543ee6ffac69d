"""The kinds of node that a table's columns hold, such as plants and their pollinators."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping
from itertools import chain, compress, islice
from operator import itemgetter
from typing import Any

import networkx as nx
from networkx.utils import UnionFind

from .._utils.display import counted
from ..exceptions import Remedy
from ..graph import MultilayerGraph
from .accounts import Origin
from .edge_rows import Pair

# Among nodes of one kind, a cycle is as likely to be odd as even, and an odd one puts a node into
# both columns. So this many independent cycles keep the columns apart once in a thousand tables.
_LEAST_CYCLES = 10
# Such a node with two edges is in both columns at least one time in three, even if each row is
# sorted. So this many in each column keep them apart less often still.
_LEAST_RECURRING = 10
_LEAST_EXPECTED = 7  # sources among the targets; to find none then has a chance of exp(-7)
_LEAST_LABELS = 10  # fewer may share none with other layers and still be of their kind
_FIRST_ROWS = 200

Ends = tuple[int, int]  # the kinds of a layer's sources and of its targets


def mark_sides(
    network: MultilayerGraph,
    relations: list[list[Collection[Pair]]],
    label: Mapping[Any, Hashable],
    origin: Origin,
    is_asked: bool,
) -> None:
    """Number the kinds of node in the attribute "bipartite", if the table shows them or `is_asked`.

    Each of `relations` has one or more layers of (source, target), under the keys of `label`.
    """
    relations = [layers for layers in relations if any(layers)]
    if not relations or (not is_asked and all(map(_shares_labels, relations))):
        return
    filled: list[Collection[Pair]] = [list(chain(*layers)) for layers in relations]
    columns = [set(map(itemgetter(end), pairs)) for pairs in filled for end in (0, 1)]
    kinds = _kinds_of(columns)
    between = _pairs_between(filled, kinds)
    if is_asked and (lone := set(kinds).difference(*between)):
        sources, targets = (
            set().union(*compress(columns[end::2], map(lone.__contains__, kinds[end::2])))
            for end in (0, 1)
        )
        raise origin.error(
            None,
            f"{min(sources & targets, key=str)!r} is both a source and a target, so the columns "
            "are not two kinds of node. If each has its own numbering, put a letter before the "
            "labels of one, as in u1 and i1; otherwise leave out ",
            Remedy(two_mode=True),
        )
    shown = {kind for ends, pairs in between.items() if _is_beyond_chance(pairs) for kind in ends}
    if not (shown or is_asked):
        return

    if set(kinds[::2]).isdisjoint(kinds[1::2]):  # the whole table keeps its columns apart
        kinds = _without_small_kinds(kinds, columns, shown)
        shown = set(kinds)
    elif is_asked:
        shown = set(kinds)
    number = {kind: n for n, kind in enumerate(dict.fromkeys(k for k in kinds if k in shown))}
    side = {
        label[key]: number[kind]
        for kind, column in zip(kinds, columns, strict=True)
        if kind in number
        for key in column
    }
    for G in network.layers.values():
        nx.set_node_attributes(G, {node: side[node] for node in G if node in side}, "bipartite")
    sizes = Counter(side.values())
    origin.notes.append(
        "two-mode, as the columns share no label: "
        + ", ".join(f"{counted(sizes[n], 'node')} of kind {n}" for n in sorted(sizes))
    )


def deny_sides(network: MultilayerGraph) -> None:
    """Keep the layers from being taken for two-mode by their edges alone."""
    for G in network.layers.values():
        G.graph["two_mode"] = False


def _shares_labels(layers: list[Collection[Pair]]) -> bool:
    """Tell whether a node is in both columns. In most layers the first rows settle that."""
    for n_rows in (_FIRST_ROWS, None):
        sources = {u for u, _ in islice(chain(*layers), n_rows)}
        if not sources.isdisjoint(v for _, v in islice(chain(*layers), n_rows)):
            return True
    return False


def _kinds_of(columns: list[set[Any]]) -> list[int]:
    """Give one number to all the columns that are joined by shared labels."""
    joined = UnionFind(range(len(columns)))
    first: dict[Any, int] = {}
    for at, column in enumerate(columns):
        joined.union(at, *{first.setdefault(key, at) for key in column})
    return [joined[at] for at in range(len(columns))]


def _pairs_between(layers: list[Collection[Pair]], kinds: list[int]) -> dict[Ends, set[Pair]]:
    """Pool the edges of the layers that join the same two kinds, whichever is the source."""
    between: dict[Ends, set[Pair]] = defaultdict(set)
    for pairs, source, target in zip(layers, kinds[::2], kinds[1::2], strict=True):
        if (target, source) in between:
            between[target, source].update((v, u) for u, v in pairs)
        elif source != target:
            between[source, target].update(pairs)
    return between


def _is_beyond_chance(pairs: set[Pair]) -> bool:
    """Tell whether nodes of one kind would hardly have kept to their columns like this."""
    sources, targets = (Counter(map(itemgetter(end), pairs)).values() for end in (0, 1))

    # A few respondents may all name outsiders. Capture and recapture among those named gives the
    # size of the population, and so the number of times that a respondent should have been named.
    n_recaptures = sum(degree * (degree - 1) for degree in targets)
    if n_recaptures * (len(sources) - 1) / len(pairs) < _LEAST_EXPECTED:
        return False

    # Rows that are sorted or sparse also keep the columns apart, but they form mere stars.
    if all(sum(degree > 1 for degree in side) >= _LEAST_RECURRING for side in (sources, targets)):
        return True
    n_surplus = len(pairs) - len(set(chain.from_iterable(pairs)))
    if n_surplus >= _LEAST_CYCLES:
        return True
    return n_surplus + nx.number_connected_components(nx.Graph(list(pairs))) >= _LEAST_CYCLES


def _without_small_kinds(kinds: list[int], columns: list[set[Any]], shown: set[int]) -> list[int]:
    """Give a few labels that no other layer has to the largest kind of their column."""
    labels: dict[int, set[Any]] = defaultdict(set)
    for kind, column in zip(kinds, columns, strict=True):
        labels[kind] |= column
    largest = [max(kinds[end::2], key=lambda kind: len(labels[kind])) for end in (0, 1)]
    return [
        kind if kind in shown or len(labels[kind]) >= _LEAST_LABELS else largest[at % 2]
        for at, kind in enumerate(kinds)
    ]
