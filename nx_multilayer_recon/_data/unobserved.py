"""What users may say about pairs that were never observed, and the masks that it means."""

import warnings
from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress
from typing import Any, NamedTuple, TypeAlias

import networkx as nx
import numpy as np

from .._utils.display import counted
from ..exceptions import HiddenTiesWarning, InputError
from .layers import as_sparse, layer_positions
from .mask import Mask
from .nodes import NodeTable


class _Statement(NamedTuple):
    kind: str  # a keyword of `unobserved`, or "mask" for one that is resolved to positions
    named: Any
    layers: Any


@dataclass(frozen=True, eq=False, repr=False)
class Unobserved:
    """The result of `unobserved`: a value for ``missing=``. Join two with ``|``."""

    _statements: tuple[_Statement, ...]

    def __or__(self, other: "Unobserved") -> "Unobserved":
        if not isinstance(other, Unobserved):
            raise InputError(f"| joins two results of nxm.unobserved, not a {type(other).__name__}")
        return Unobserved(self._statements + other._statements)

    def __bool__(self) -> bool:
        return bool(self._statements)

    def __repr__(self) -> str:
        kinds = dict.fromkeys(statement.kind for statement in self._statements)
        return f"<Unobserved: {', '.join(kinds) or 'nothing'}>"


Missing: TypeAlias = Unobserved | Iterable[tuple[Hashable, Hashable, Hashable]] | np.ndarray | None


def unobserved(
    pairs: Iterable[tuple[Hashable, Hashable]] = (),
    *,
    touching: Iterable[Hashable] = (),
    sources: Iterable[Hashable] = (),
    targets: Iterable[Hashable] = (),
    among: Iterable[Hashable] = (),
    layers: Iterable[Hashable] | None = None,
) -> Unobserved:
    """Name the pairs of nodes that nobody looked at. Unknown is not the same as having no edge.

    Parameters
    ----------
    pairs : iterable of (u, v)
        Single pairs.
    touching : iterable of nodes
        Every pair with an end here, such as people who joined after the survey.
    sources : iterable of nodes
        Every pair that starts here, such as non-respondents, whom others could still name.
        If edges do start at such nodes, a `HiddenTiesWarning` says how many are left out.
    targets : iterable of nodes
        Every pair that ends here, such as people who were not on the list to choose from.
    among : iterable of nodes
        Every pair with both ends here, such as genes that were never used as bait.
    layers : layer name or iterable of them, optional
        By default the pairs are unknown in all layers.

    Returns
    -------
    Unobserved
        A value for ``missing=``, or for `MultilayerGraph.unobserved`. Join two with ``|``. Its
        cost follows the nodes and pairs that are named, never the pairs that they stand for.

    See Also
    --------
    MultilayerGraph : Keeps such pairs with the network, as ``unobserved=``.
    read_network : Marks those who did not answer, given ``respondents=``.

    Notes
    -----
    In an undirected layer a pair is unknown if it is named either way, so `sources` is the same
    as `touching`. If either end could report a tie, name the non-respondents in `among`.

    Examples
    --------
    >>> G = nx.complete_graph(5, nx.DiGraph)
    >>> G.remove_edges_from(list(G.out_edges(0)))
    >>> fit = nxm.fit_nntuck([G], 1, missing=nxm.unobserved(sources=[0]), seed=0)
    >>> [(u, v, round(rate, 1)) for u, v, rate in fit.predict([(0, 1)], layer=0)]
    [(0, 1, 1.0)]
    """
    given = {
        "pairs": pairs,
        "touching": touching,
        "sources": sources,
        "targets": targets,
        "among": among,
    }
    layers = _snapshot(layers)
    named = ((kind, _snapshot(value)) for kind, value in given.items())
    return Unobserved(
        tuple(
            _Statement(kind, value, layers)
            for kind, value in named
            if not (isinstance(value, tuple | list) and not value)
        )
    )


def _snapshot(given: Any) -> Any:
    """Copy a collection. What may be one label stays as it is until the network is known."""
    is_label = isinstance(given, str | bytes | tuple | frozenset) or not isinstance(given, Iterable)
    return given if is_label else list(given)


def masks_of(missing: Missing, nodes: NodeTable, layers: Sequence[Hashable]) -> tuple[Mask, ...]:
    """Return each layer's mask as it was stated: one way only, whatever the layer's direction."""
    N, L = len(nodes), len(layers)
    if missing is None:
        return (Mask.empty(N),) * L
    if isinstance(missing, np.ndarray) and missing.ndim == 3:
        if missing.shape != (L, N, N):
            raise InputError(
                f"missing has the shape {missing.shape}, but the network has {(L, N, N)}"
            )
        marked = np.ma.getmaskarray(missing) if np.ma.isMaskedArray(missing) else missing
        return tuple(Mask.of_pairs(N, *np.nonzero(plane)) for plane in marked)
    stated = missing if isinstance(missing, Unobserved) else _from_triples(missing)
    parts: list[Mask] = []
    applying: list[list[int]] = [[] for _ in layers]
    for number, (kind, named, names) in enumerate(stated._statements):
        if kind == "pairs":
            parts.append(Mask.of_pairs(N, *nodes.pair_positions(named, "pairs")))
        elif kind == "mask":
            parts.append(named)
        else:
            parts.append(Mask.of_nodes(N, nodes.select(named), kind))
        for layer in range(L) if names is None else layer_positions(names, layers):
            applying[layer].append(number)
    joined = {
        numbers: Mask.union([Mask.empty(N), *(parts[number] for number in numbers)])
        for numbers in set(map(tuple, applying))
    }
    return tuple(joined[tuple(numbers)] for numbers in applying)


def as_unobserved(masks: Sequence[Mask], layers: Sequence[Hashable]) -> Unobserved:
    """Return a value for ``missing=`` in a network whose nodes are in the same order."""
    named = zip(masks, layers, strict=True)
    return Unobserved(tuple(_Statement("mask", mask, [name]) for mask, name in named if mask))


def own_mask(layer: Any) -> Mask | None:
    """Return the masked entries of a layer that is a masked array."""
    if not np.ma.is_masked(layer):
        return None
    return Mask.of_pairs(layer.shape[0], *np.nonzero(np.ma.getmaskarray(layer)))


def masked_entries(
    layers: Mapping[Hashable, Any], labels: Sequence[Hashable] | None = None
) -> Unobserved:
    """Return the pairs that masked arrays hide, under the `labels` of their rows."""
    statements = []
    for name, layer in layers.items():
        if mask := own_mask(layer):
            nodes = NodeTable(labels or range(mask.n_nodes))
            pairs = list(nodes.labelled(*np.divmod(mask.pairs, mask.n_nodes)))
            statements.append(_Statement("pairs", pairs, [name]))
    return Unobserved(tuple(statements))


def in_labels(missing: Missing, nodes: NodeTable, layers: Sequence[Hashable]) -> Unobserved:
    """Check what is stated, and restate it in plain lists of labels, which outlast any order."""
    if missing is None:
        return Unobserved(())
    if isinstance(missing, np.ndarray) and missing.ndim == 3:
        missing = as_unobserved(masks_of(missing, nodes, layers), layers)
    stated = missing if isinstance(missing, Unobserved) else _from_triples(missing)
    statements = []
    for kind, named, names in stated._statements:
        if names is not None:
            names = [layers[position] for position in layer_positions(names, layers)]
        if kind == "mask":
            kind = "pairs"
            named = [pair for ends in named.listed() for pair in nodes.labelled(*ends)]
        elif kind == "pairs":
            named = list(nodes.labelled(*nodes.pair_positions(named, "pairs")))
        else:
            named = [nodes.labels[node] for node in nodes.select(named)]
        statements.append(_Statement(kind, named, names))
    return Unobserved(tuple(statements))


def restricted(
    holes: Unobserved, nodes: Container[Hashable], layers: Container[Hashable]
) -> Unobserved:
    """Return the part of a result of `in_labels` that concerns these nodes and layers."""
    statements = []
    for kind, named, names in holes._statements:
        if kind == "pairs":
            named = [(u, v) for u, v in named if u in nodes and v in nodes]
        else:
            named = [node for node in named if node in nodes]
        if names is not None:
            names = [name for name in names if name in layers]
        if named and names != []:
            statements.append(_Statement(kind, named, names))
    return Unobserved(tuple(statements))


def reversed_in(
    holes: Unobserved, turned: Container[Hashable], layers: Sequence[Hashable]
) -> Unobserved:
    """Return a result of `in_labels` with each pair of the `turned` layers the other way round."""
    opposite = {"sources": "targets", "targets": "sources"}
    statements = []
    for kind, named, names in holes._statements:
        names = layers if names is None else names
        backwards = [(v, u) for u, v in named] if kind == "pairs" else named
        statements.append(_Statement(kind, named, [n for n in names if n not in turned]))
        statements.append(
            _Statement(opposite.get(kind, kind), backwards, [n for n in names if n in turned])
        )
    return Unobserved(tuple(statement for statement in statements if statement.layers))


def hidden_edges(G: nx.Graph, mask: Mask, nodes: NodeTable) -> list[tuple[Hashable, Hashable]]:
    """Return the edges that lie on unobserved pairs."""
    edges = list(G.edges()) if mask else []
    ends = nodes.positions(chain.from_iterable(edges))
    source, target = ends[::2], ends[1::2]
    return list(compress(edges, mask.hides(source, target) & (source != target)))


def sparing(
    holes: Unobserved, new: nx.Graph, nodes: NodeTable, layers: list[Hashable]
) -> Unobserved:
    """Keep each statement that would hide edges of a `new` layer to the old `layers`."""
    statements = []
    for statement in holes._statements:
        if statement.layers is None:
            (mask,) = masks_of(Unobserved((statement,)), nodes, [0])
            if hidden_edges(new, mask if new.is_directed() else mask.symmetrised(), nodes):
                statement = statement._replace(layers=layers)
        statements.append(statement)
    return Unobserved(tuple(statements))


def warn_of_hidden_ties(missing: Missing, nodes: NodeTable, layers: Mapping[Hashable, Any]) -> None:
    """Remark on ties that start at non-respondents: someone else must have reported them."""
    names = list(layers)
    n_hidden = 0
    for kind, named, chosen in missing._statements if isinstance(missing, Unobserved) else ():
        if kind != "sources":
            continue
        silent = nodes.select(named)
        labels = [nodes.labels[node] for node in silent]
        for position in range(len(names)) if chosen is None else layer_positions(chosen, names):
            layer = layers[names[position]]
            if isinstance(layer, nx.Graph):
                n_hidden += sum(u != v for u, v in layer.edges(labels))
            else:
                n_hidden += int((as_sparse(layer)[silent].data > 0).sum())
    if n_hidden:
        warnings.warn(
            f"the nodes in sources= have {counted(n_hidden, 'tie')}, which the mask leaves out. If "
            "others reported them, turn each tie to run from whoever answered, with "
            "read_network(reporter=) or M.reverse, or name these nodes in among= instead",
            HiddenTiesWarning,
            stacklevel=5,
        )


def _from_triples(missing: Any) -> Unobserved:
    by_layer: dict[Hashable, list[tuple[Hashable, Hashable]]] = {}
    try:
        for triple in missing:
            u, v, name = [triple] if isinstance(triple, str) else triple
            by_layer.setdefault(name, []).append((u, v))
    except (TypeError, ValueError):
        raise InputError(
            "missing must come from nxm.unobserved, as in nxm.unobserved(pairs) or "
            "nxm.unobserved(sources=nodes), or list (u, v, layer), or be an (L, N, N) array"
        ) from None
    return Unobserved(tuple(_Statement("pairs", pairs, [name]) for name, pairs in by_layer.items()))
