"""How each node's ties are spread over the layers."""

from collections.abc import Hashable

import numpy as np
from scipy import sparse

from .._data.conversion import to_tensor
from .._data.mask import Mask, per_layer
from .._data.tensor import Tensor
from .._data.two_mode import impossible_pairs
from .._data.unobserved import Missing
from .._utils.arrays import distinct, divided, numbered
from .._utils.checks import one_of
from .._utils.display import Table, unused_name
from .._utils.memory import require_memory
from ..graph import Network


def layer_degrees(
    M: Network, *, direction: str = "both", missing: Missing = None, weight: Hashable = None
) -> Table:
    """Give each node's degree in each layer or, with `weight`, its strength.

    Parameters
    ----------
    M : multilayer network or Study
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
        A `Study` gives one table, whose rows are named by "network" and "node".
    direction : {"both", "out", "in"}
        Which edges of a directed layer count. Self-loops never do.
    missing : Unobserved, optional
        Pairs that nobody looked at, which count neither as edges nor as non-edges: see
        `unobserved`.
    weight : str, optional
        The edge attribute that holds weights. By default each edge counts 1.

    Returns
    -------
    Table
        A row for each node, and a column for each layer. A degree that nobody asked for is None,
        as is a non-respondent's unless `direction` is "in".

    See Also
    --------
    participation_coefficient : How evenly these degrees are spread.
    describe_layers : Each layer's mean degree.

    Examples
    --------
    >>> print(nxm.layer_degrees({"work": nx.path_graph("abc"), "lunch": nx.Graph(["ab"])}))
    node  work  lunch
    a     1     1
    b     2     1
    c     1     0
    """
    tensor = to_tensor(M, weight, missing)
    degrees = _degrees(tensor, direction)
    is_whole = not (degrees.data % 1).any() and degrees.data.max(initial=0) < 2**53
    return _by_node(tensor, degrees.astype(np.int64) if is_whole else degrees, direction)


def participation_coefficient(
    M: Network, *, direction: str = "both", missing: Missing = None, weight: Hashable = None
) -> dict[Hashable, float]:
    """Tell how evenly each node's edges are spread over the layers.

    With L layers, and p_l the share of the node's degree that lies in layer l, it is
    ``L / (L - 1) * (1 - sum_l p_l**2)``.

    Parameters
    ----------
    M : multilayer network or Study
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
        A `Study` gives a dict by node for each network, by its name.
    direction : {"both", "out", "in"}
        Which edges of a directed layer count. With "both", a returned tie counts twice there and
        once in an undirected layer, so choose "out" or "in" if the layers are of both kinds.
    missing : Unobserved, optional
        Pairs that nobody looked at, which count neither as edges nor as non-edges: see
        `unobserved`.
    weight : str, optional
        The edge attribute that holds weights. By default each edge counts 1.

    Returns
    -------
    dict
        For each node, from 0 if it is active in one layer or none, to 1 if equally in all.
        Only the layers in which its degree is known count, and without any it is NaN.

    See Also
    --------
    layer_degrees : The degrees behind it.
    layer_relevance : Which layers reach a node's neighbours.

    References
    ----------
    Battiston, Nicosia and Latora, "Structural measures for multiplex networks", Phys. Rev. E 89,
    032804 (2014).

    Examples
    --------
    >>> nxm.participation_coefficient([nx.Graph(["ab", "cd"]), nx.Graph(["ab"])])
    {'a': 1.0, 'b': 1.0, 'c': 0.0, 'd': 0.0}
    """
    tensor = to_tensor(M, weight, missing)
    degrees = _degrees(tensor, direction)
    L = np.full(tensor.n_nodes, tensor.n_layers)
    if tensor.is_masked:
        is_known = ~_are_unasked(tensor, direction)
        degrees = sparse.csr_array(degrees.multiply(is_known))
        degrees.eliminate_zeros()
        L = is_known.sum(axis=1)
    shares = degrees.data / np.repeat(degrees.sum(axis=1), np.diff(degrees.indptr))
    spread = np.bincount(degrees.tocoo().row, shares * (1 - shares), tensor.n_nodes)
    values = np.where(L > 0, np.minimum(spread * L / np.maximum(L - 1, 1), 1.0), np.nan)
    return dict(zip(tensor.nodes.labels, values.tolist(), strict=True))


def layer_relevance(
    M: Network,
    *,
    exclusive: bool = False,
    direction: str = "both",
    missing: Missing = None,
    weight: Hashable = None,
) -> Table:
    """Give, for each node and layer, the share of the node's neighbours that the layer reaches.

    Parameters
    ----------
    M : multilayer network or Study
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
        A `Study` gives one table, whose rows are named by "network" and "node".
    exclusive : bool
        Count only the neighbours that no other layer reaches.
    direction : {"both", "out", "in"}
        Which edges of a directed layer lead to neighbours.
    missing : Unobserved, optional
        Pairs that nobody looked at, which count neither as edges nor as non-edges: see
        `unobserved`.
    weight : str, optional
        The edge attribute that holds weights, or "weight" for the entries of arrays. A neighbour
        then counts as much as the heaviest edge to it in any layer. By default each counts once.

    Returns
    -------
    Table
        A row for each node, and a column for each layer. A node without neighbours has zeros,
        and one whose degree is unknown in a layer has None there.

    See Also
    --------
    layer_degrees : Counts of edges, in place of shares of neighbours.
    layers_to_keep : Which layers reach most ties of the whole network.

    References
    ----------
    Berlingerio, Coscia, Giannotti, Monreale and Pedreschi, "Multidimensional networks: foundations
    of structural analysis", World Wide Web 16, 567 (2013).

    Examples
    --------
    >>> M = {"work": nx.Graph(["ab", "ac"]), "lunch": nx.Graph(["ab"])}
    >>> nxm.layer_relevance(M)[0], nxm.layer_relevance(M, exclusive=True)[0]
    ({'node': 'a', 'work': 1.0, 'lunch': 0.5}, {'node': 'a', 'work': 0.5, 'lunch': 0.0})
    """
    tensor = to_tensor(M, weight, missing)
    N, L = tensor.n_nodes, tensor.n_layers
    node, other, layer, counts = _ends(tensor, direction)
    keys, pair = numbered(tensor.pair_keys(node, other))
    worth = np.full(len(keys), float(weight is None))
    if weight is not None:
        np.maximum.at(worth, pair, counts)
    pair, layer = np.divmod(distinct(pair * L + layer), L)
    if exclusive:
        is_only = np.bincount(pair)[pair] == 1
        pair, layer = pair[is_only], layer[is_only]
    node = keys // max(N, 1)
    reached = sparse.csr_array((worth[pair], (node[pair], layer)), shape=(N, L))
    reached.data /= np.repeat(np.bincount(node, worth, N), np.diff(reached.indptr))
    return _by_node(tensor, reached, direction)


def _ends(tensor: Tensor, direction: str) -> list[np.ndarray]:
    """Return the node, the other end, the layer and the count of each edge that a node counts."""
    one_of("direction", direction, ("both", "out", "in"))
    forth = tensor.source, tensor.target, tensor.layer, tensor.counts
    back = tensor.target, tensor.source, tensor.layer, tensor.counts
    if tensor.directed and direction != "both":
        return list(forth if direction == "out" else back)
    # Among directed layers, the tensor has the edges of undirected ones both ways already.
    is_once = np.array(tensor.layer_is_directed)[tensor.layer] | (not tensor.directed)
    return [np.append(a, b[is_once]) for a, b in zip(forth, back, strict=True)]


def _degrees(tensor: Tensor, direction: str) -> sparse.csr_array:
    node, _, layer, counts = _ends(tensor, direction)
    return sparse.csr_array((counts, (node, layer)), shape=(tensor.n_nodes, tensor.n_layers))


def asked_shares(mask: Mask, impossible: Mask) -> np.ndarray:
    """Return the observed share of each node's possible out-going pairs, or 1 if it has none."""
    observed = Mask.union([mask, impossible]).observed_shares()
    return divided(observed, impossible.observed_shares(), undefined=1.0)


def _are_unasked(tensor: Tensor, direction: str) -> np.ndarray:
    """Nodes x layers: whether none of a node's pairs was observed in a direction that counts."""

    def in_layer(mask: Mask, impossible: Mask) -> np.ndarray:
        is_unasked = np.zeros(tensor.n_nodes, bool)
        if mask and direction != "in":
            is_unasked |= asked_shares(mask, impossible) == 0
        if mask and direction != "out":
            is_unasked |= asked_shares(mask.transposed(), impossible.transposed()) == 0
        return is_unasked

    one_mode = Mask.empty(tensor.n_nodes)
    impossible = [
        impossible_pairs(tensor, layer) if name in tensor.sides else one_mode
        for layer, name in enumerate(tensor.layers)
    ]
    return np.column_stack(per_layer(in_layer, tensor.masks, impossible))


def _by_node(tensor: Tensor, values: sparse.csr_array, direction: str) -> Table:
    request = f"A table of {tensor.n_nodes:,} nodes and {tensor.n_layers:,} layers"
    require_memory(56 * tensor.n_nodes * tensor.n_layers, request, "Select fewer layers.")
    cells = values.toarray()
    if tensor.is_masked:
        cells = np.ma.masked_array(cells, _are_unasked(tensor, direction))  # listed as None
    rows = list(zip(tensor.nodes.labels, *cells.T.tolist(), strict=True))
    return Table((unused_name("node", tensor.layers), *tensor.layers), rows, index=1)
