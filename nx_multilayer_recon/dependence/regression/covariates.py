"""A user's own variable of pairs, such as a distance, as a matrix on the network's nodes."""

from collections.abc import Hashable
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse

from ..._data.mask import Mask
from ..._data.nodes import NodeTable
from ...exceptions import InputError

_ASYMMETRY = 1e-6  # of the largest value, which is still rounding


def covariate_matrix(
    name: Hashable, given: Any, nodes: NodeTable, weight: Hashable, is_directed: bool
) -> tuple[sparse.csr_array, Mask]:
    """Return the values, and the pairs that have none."""
    try:
        if isinstance(given, nx.Graph):
            entries = _of_graph(name, given, nodes, weight)
        elif hasattr(given, "columns"):
            entries = _of_frame(name, given, nodes)
        else:
            entries = _of_array(name, given, nodes)
    except InputError:
        raise
    except (TypeError, ValueError):
        raise InputError(
            f"the covariate {name!r} must be a graph, a square array or a DataFrame, with a real "
            "number for each pair"
        ) from None

    N = len(nodes)
    source, target = entries.coords
    is_pair = source != target
    if np.isinf(entries.data[is_pair]).any():
        raise InputError(f"the covariate {name!r} has infinite values; use NaN to leave pairs out")
    is_blank = np.isnan(entries.data)
    mask = Mask.of_pairs(N, source[is_blank], target[is_blank])
    is_kept = is_pair & ~is_blank
    matrix = sparse.csr_array((entries.data[is_kept], (source[is_kept], target[is_kept])), (N, N))
    if is_directed:
        return matrix, mask

    # Half of a table of distances would silently halve their coefficient.
    is_skew = abs(matrix - matrix.T).max() > _ASYMMETRY * abs(matrix).max()
    if is_skew or not np.array_equal(mask.pairs, mask.transposed().pairs):
        raise InputError(
            f"the layers are undirected, but the covariate {name!r} differs between the two "
            "directions of a pair; make it symmetric"
        )
    return (matrix + matrix.T) / 2, mask


def _of_graph(name: Hashable, G: nx.Graph, nodes: NodeTable, weight: Hashable) -> sparse.coo_array:
    own = [node for node in nodes.labels if node in G]
    if not own:
        raise InputError(f"the covariate {name!r} has none of the network's nodes")
    attributes = [values for *_, values in G.edges(data=True)]
    key = weight if any(weight in values for values in attributes) else "weight"
    n_with_value = sum(key in values for values in attributes)
    if 0 < n_with_value < len(attributes):
        raise InputError(
            f"only some edges of the covariate {name!r} have the attribute {key!r}; give the "
            "others a number, or NaN to leave them out"
        )
    if not n_with_value and any(attributes):
        raise InputError(
            f"the edges of the covariate {name!r} have attributes, but none named {key!r}; put "
            "their values there"
        )
    entries = nx.to_scipy_sparse_array(G, own, float, key, "coo")
    return sparse.coo_array((entries.data, nodes.positions(own)[np.array(entries.coords)]),
                            (len(nodes),) * 2)  # fmt: skip


def _of_frame(name: Hashable, frame: Any, nodes: NodeTable) -> sparse.coo_array:
    labels = list(nodes.labels)
    for node in labels:
        if node not in frame.index or node not in frame.columns:
            raise InputError(f"the covariate {name!r} lacks a row or a column for node {node!r}")
    if not (frame.index.is_unique and frame.columns.is_unique):
        raise InputError(f"the covariate {name!r} has several rows or columns for one node")
    return sparse.coo_array(frame.loc[labels, labels].to_numpy(float, na_value=np.nan))


def _of_array(name: Hashable, array: Any, nodes: NodeTable) -> sparse.coo_array:
    N = len(nodes)
    if not sparse.issparse(array):
        array = np.ma.asarray(array)
    if array.dtype.kind not in "biuf":
        raise TypeError
    if array.shape != (N, N):
        raise InputError(
            f"the covariate {name!r} has the shape {array.shape}, but the network has {N} nodes"
        )
    labels = list(nodes.labels)
    if labels != list(range(N)) and set(labels) == set(range(N)):
        raise InputError(
            f"the nodes are numbered from 0, but are not in that order, so it is unclear to which "
            f"the rows of the covariate {name!r} belong; pass it as a graph, or as a DataFrame "
            "with the nodes as its index and columns"
        )
    array = array.astype(float)
    return sparse.coo_array(array if sparse.issparse(array) else array.filled(np.nan))
