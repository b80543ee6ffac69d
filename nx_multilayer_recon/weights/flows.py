"""A layer's flows from each node's totals."""

import math
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import replace
from numbers import Real
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse

from .._data.conversion import to_tensor
from .._data.nodes import NodeTable
from .._data.tensor import Tensor, from_matrices
from .._data.two_mode import impossible_pairs
from .._data.unobserved import Missing
from .._data.weights import LARGEST_WEIGHT
from .._utils.arrays import distinct, divided, is_among, shares
from .._utils.checks import listing
from .._utils.parallel import single_threaded_blas
from ..exceptions import InputError
from ..graph import Network, layers_of, rereadable, with_graphs_only
from .prior import FlowPrior
from .transport import ROUNDING, TOLERANCE, Transport, Unmet, completed

_MOST_TO_LIST = 250_000  # pairs of senders and receivers
_FILLERS_PER_NODE = 3
_EDGES_PER_NODE = 3  # if there is no other layer to tell
_N_SWEEPS = 200
_TIE = 1e-6  # flows that differ by less, relative to their size, are equal


def reconstruct_flows(
    M: Network,
    layer: Hashable,
    out_totals: Mapping[Hashable, float],
    in_totals: Mapping[Hashable, float],
    *,
    weight: Hashable = "weight",
    missing: Missing = None,
) -> nx.DiGraph:
    """Estimate who sends how much to whom, from each node's totals and from the other layers.

    The other layers give a prior, which is scaled until it meets the totals. It leans on the
    layers whose totals are most like these or, where time is the better guide, on the nearest in
    time. The result is one plausible network, about as sparse as those layers. It involves no
    chance.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    layer : name
        The layer whose flows are in question. It may be empty, and its edges stay as they are.
    out_totals, in_totals : dict of node to number
        What each node sends and receives in that layer, with its known edges. A node that is left
        out has 0. The two must have the same sum.
    weight : str
        The edge attribute that holds weights. Each layer may have a unit of its own.
    missing : Unobserved, optional
        Pairs that nobody looked at: see `unobserved`.

    Returns
    -------
    DiGraph
        Its edges have the attribute `weight`, and "estimated" is True for those that were added.
        It adds no edge from a node to itself.

    Raises
    ------
    InputError
        If no flows can meet the totals. The message names the nodes.

    See Also
    --------
    fit_weight_model : For a layer in which some flows are known.

    Examples
    --------
    >>> wheat = nx.DiGraph([("A", "C", {"weight": 9}), ("B", "D", {"weight": 4})])
    >>> M = {"wheat": wheat, "rye": nx.DiGraph()}
    >>> G = nxm.reconstruct_flows(M, "rye", {"A": 3, "B": 2}, {"C": 3, "D": 2})
    >>> [(u, v, round(flow, 6)) for u, v, flow in G.edges(data="weight")]
    [('A', 'C', 3.0), ('B', 'D', 2.0)]
    """
    M = rereadable(M)
    tensor = to_tensor(M, weight, missing)
    position = tensor.layer_position(layer)
    nodes = tensor.nodes
    totals = (
        _checked_totals(out_totals, "out_totals", nodes),
        _checked_totals(in_totals, "in_totals", nodes),
    )
    _require_balance(*totals, nodes)
    G = _known_flows(M, tensor, position, weight)
    out_left = _less_known(totals[0], G.out_degree(weight=weight), "sends", nodes)
    in_left = _less_known(totals[1], G.in_degree(weight=weight), "receives", nodes)
    if not (out_left.any() or in_left.any()):
        return G
    if math.isclose(out_left.sum(), in_left.sum(), rel_tol=TOLERANCE):
        in_left *= out_left.sum() / in_left.sum()

    known = set(
        zip(*(ends.tolist() for ends in nodes.pair_positions(G.edges, "edges")), strict=True)
    )
    # The totals tell which way a two-mode layer runs, so its known edges need not.
    others = tensor.keep(tensor.layer != position)
    impossible = impossible_pairs(others, position)

    with single_threaded_blas():
        prior = FlowPrior(_as_directed(others), position, _steps(tensor), *totals)
        pairs = _candidates(prior, out_left, in_left, known)
        pairs = pairs.on_pairs(~impossible.hides(pairs.source, pairs.target))
        # These flows only choose the pairs and start the scaling on them.
        flows = pairs.scaled(prior.on(pairs.source, pairs.target), _N_SWEEPS // 2)
    n_edges = prior.n_edges() or _EDGES_PER_NODE * np.count_nonzero(totals) / 2
    order = np.argsort(-flows, kind="stable")
    pairs, flows = pairs.on_pairs(order), flows[order]
    kept = _main_flows(pairs, flows, round(n_edges) - len(known))
    main = np.zeros(len(flows))
    main[kept] = pairs.on_pairs(kept).scaled(flows[kept], _N_SWEEPS)
    try:
        found = completed(pairs, main, totals, known, impossible)
    except Unmet as unmet:
        raise InputError(_shortfall(unmet, out_left, in_left, nodes, bool(impossible))) from None
    labels = nodes.labels
    G.add_edges_from(
        (labels[u], labels[v], {weight: flow, "estimated": True}) for u, v, flow in found
    )
    return G


def _checked_totals(given: Any, argument: str, nodes: NodeTable) -> np.ndarray:
    try:
        by_node = dict(given)
    except (TypeError, ValueError):
        raise InputError(
            f"{argument} must be a dict of node to number, not {type(given).__name__}"
        ) from None
    for node, total in by_node.items():
        if not (isinstance(total, Real) and 0 <= float(total) <= LARGEST_WEIGHT):
            raise InputError(
                f"{argument} gives node {node!r} the total {total!r}, but totals must be finite "
                "and not negative"
            )
    totals = np.zeros(len(nodes))
    totals[nodes.positions(by_node)] = list(by_node.values())
    return totals


def _require_balance(out_totals: np.ndarray, in_totals: np.ndarray, nodes: NodeTable) -> None:
    gap = out_totals.sum() - in_totals.sum()
    if not math.isclose(out_totals.sum(), in_totals.sum(), rel_tol=TOLERANCE):
        larger = out_totals if gap > 0 else in_totals
        nearest = nodes.labels[
            int(np.abs(np.where(larger > 0, larger, np.inf) - abs(gap)).argmin())
        ]
        raise InputError(
            f"out_totals sum to {out_totals.sum():.10g} and in_totals to {in_totals.sum():.10g}, "
            "but all that is sent must be received. The total nearest to the gap is that of node "
            f"{nearest!r}. Scale one side, or add a node for the rest of the world"
        )


def _known_flows(M: Network, tensor: Tensor, layer: int, weight: Hashable) -> nx.DiGraph:
    """Return a copy of the layer's observed edges, with an undirected one both ways."""
    name = tensor.layers[layer]
    given = layers_of(M)[name]
    if not isinstance(given, nx.Graph):  # a matrix, which may hold anything under the mask
        entries = sparse.csr_array(given if sparse.issparse(given) else np.ma.filled(given, 0))
        entries = entries.astype(float, copy=True)
        entries.sum_duplicates()
        entries.eliminate_zeros()
        given = nx.from_scipy_sparse_array(entries, create_using=nx.DiGraph, edge_attribute=weight)
    edges = list(given.to_directed(as_view=True).edges(data=True))
    is_hidden = tensor.masks[layer].hides(
        *tensor.nodes.pair_positions((edge[:2] for edge in edges), "edges")
    )
    G = nx.DiGraph()
    G.add_nodes_from(tensor.nodes.labels)
    graphs = with_graphs_only(M)
    G.add_nodes_from(graphs.node_attributes(name if name in graphs.layers else None).items())
    for (u, v, data), hidden in zip(edges, is_hidden, strict=True):
        if hidden:
            continue
        if weight not in data:
            raise InputError(f"the known edge ({u!r}, {v!r}) of layer {name!r} has no {weight!r}")
        parallel = G.get_edge_data(u, v, {weight: 0})[weight]
        G.add_edges_from([(u, v, data | {weight: parallel + data[weight]})])
    return G


def _less_known(totals: np.ndarray, degrees: Any, verb: str, nodes: NodeTable) -> np.ndarray:
    known = np.array([float(degree) for _, degree in degrees])
    for node in np.flatnonzero(known > totals * (1 + TOLERANCE))[:1]:
        raise InputError(
            f"node {nodes.labels[node]!r} {verb} {known[node]:.10g} on its known edges, which is "
            f"more than its total of {totals[node]:.10g}"
        )
    return np.where(totals - known > ROUNDING * totals, totals - known, 0)


def _shortfall(
    unmet: Unmet, out_left: np.ndarray, in_left: np.ndarray, nodes: NodeTable, is_two_mode: bool
) -> str:
    """Say which nodes have more left than their possible partners."""
    if unmet.are_senders:
        own, other, verb, opposite = out_left, in_left, "send", "receive"
    else:
        own, other, verb, opposite = in_left, out_left, "receive", "send"
    names = listing(nodes.labels[node] for node in unmet.nodes)
    left, room = own[unmet.nodes].sum(), other[unmet.partners].sum()
    message = (
        f"the totals of {names} cannot be met: beyond the known edges, {left:.10g} is left to "
        f"{verb}, but the possible partners have only {room:.10g} left to {opposite}. A node does "
        "not send to itself, and known edges stay as they are"
    )
    if is_two_mode:
        message += ". The layer is two-mode, so flows run only between its two sides"
    return message


def _as_directed(tensor: Tensor) -> Tensor:
    """Return the network with each undirected edge as a flow both ways."""
    directions = (True,) * tensor.n_layers
    if tensor.directed:
        return replace(tensor, layer_is_directed=directions)
    matrices = map(tensor.matrix, range(tensor.n_layers))
    return from_matrices(matrices, tensor.nodes, tensor.layers, directions, tensor.masks)


def _steps(tensor: Tensor) -> np.ndarray:
    """Return each layer's time, or NaN if neither the network nor the names tell it."""
    steps = np.full(tensor.n_layers, np.nan)
    with suppress(InputError):  # flows need no times
        timeline = replace(tensor, is_ordered=False).timeline()
        steps[list(timeline)] = list(timeline.values())
    return steps


def _candidates(
    prior: FlowPrior, out_totals: np.ndarray, in_totals: np.ndarray, known: set[tuple[int, int]]
) -> Transport:
    """Return all pairs of a sender and a receiver or, if too many, the linked and a few more."""
    N = len(out_totals)
    senders = np.flatnonzero(out_totals)
    receivers = np.flatnonzero(in_totals)
    if len(senders) * len(receivers) <= _MOST_TO_LIST:
        keys = (senders[:, None] * N + receivers).ravel()
    else:
        rng = np.random.default_rng(0)
        linked = prior.linked_pairs(out_totals, in_totals)
        by_size = np.lexsort((in_totals, out_totals))  # so the nodes' order does not matter
        senders = np.repeat(by_size[out_totals[by_size] > 0], _FILLERS_PER_NODE)
        receivers = np.repeat(by_size[in_totals[by_size] > 0], _FILLERS_PER_NODE)
        drawn_senders = rng.choice(by_size, len(receivers), p=shares(out_totals[by_size]))
        drawn_receivers = rng.choice(by_size, len(senders), p=shares(in_totals[by_size]))
        source = np.concatenate([linked.source, senders, drawn_senders])
        target = np.concatenate([linked.target, drawn_receivers, receivers])
        keys = distinct(source.astype(np.int64) * N + target)
    keys = keys[~is_among(keys, np.sort(np.array([u * N + v for u, v in known], np.int64)))]
    source, target = np.divmod(keys, N)
    return Transport(source, target, out_totals, in_totals).on_pairs(source != target)


def _main_flows(pairs: Transport, flows: np.ndarray, n: int) -> np.ndarray:
    """Choose about `n` pairs: each node's largest, then those that matter most to an end.

    The flows must come in falling order.
    """
    of_sender = divided(flows, pairs.out_totals[pairs.source])
    of_receiver = divided(flows, pairs.in_totals[pairs.target])
    importance = np.sqrt(flows * np.maximum(of_sender, of_receiver))
    is_tied = np.zeros(len(flows), bool)
    for end in (pairs.source, pairs.target):
        _, first, node = np.unique(end, return_index=True, return_inverse=True)
        importance[first] = np.inf
        is_tied |= flows >= (1 - _TIE) * flows[first][node]
    n = max(n, int(np.isinf(importance).sum()))
    chosen = np.argsort(-importance, kind="stable")[:n]

    # Equal pairs are kept together, or the nodes' order would choose among them. Only where so
    # many are equal that the result would be dense does the order decide.
    is_tied |= importance >= (1 - _TIE) * importance[chosen].min(initial=np.inf)
    return np.flatnonzero(is_tied) if is_tied.sum() <= 2 * n else np.sort(chosen)
