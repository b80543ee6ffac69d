"""What a layer's degrees, and perhaps its communities, say about each of its pairs.

This is the maximum-entropy model (Park and Newman, Phys. Rev. E 70, 066117, 2004): the log-odds
of an edge add a term for the sender, one for the receiver and one for their two communities.
Nodes with the same degree have the same term, so the model is a small table of classes of nodes.
"""

from dataclasses import dataclass

import numpy as np

from ..._data.mask import Mask
from ..._utils.arrays import numbered, positions_among
from ..._utils.memory import require_memory
from ..._utils.parallel import stop_if_cancelled

_LARGEST_EXACT_DEGREE = 20  # above it, degrees within a twentieth of each other share a class
_N_EXPOSURE_CLASSES = 20
_MOST_STEPS = 40
_TOLERANCE = 0.02  # standard deviations, between a class's degree and its expectation


@dataclass(frozen=True)
class NodeClasses:
    """The nodes that have an edge in one role, as senders or as receivers, in rising order."""

    nodes: np.ndarray
    number: np.ndarray  # of each node's class
    example: np.ndarray  # a node of each class

    def __len__(self) -> int:
        return len(self.example)

    def of(self, nodes: np.ndarray) -> np.ndarray:
        """Return the class of each node, or -1 if it has no edge in this role."""
        return np.append(self.number, -1)[positions_among(nodes, self.nodes)]


@dataclass(frozen=True)
class DegreeModel:
    senders: NodeClasses
    receivers: NodeClasses
    probability: np.ndarray  # of an edge, by the classes of its ends; 0 in a hidden block


def fit_degree_model(
    source: np.ndarray, target: np.ndarray, mask: Mask, community: np.ndarray
) -> DegreeModel:
    """Fit the ordered pairs of one layer. `community` has a row for each of the two roles."""
    hidden_source, hidden_target = np.divmod(mask.pairs, max(mask.n_nodes, 1))
    senders = _node_classes(source, hidden_source, mask, community[0])
    receivers = _node_classes(target, hidden_target, mask, community[1])
    shape = len(senders), len(receivers)
    request = f"A degree model with {max(shape):,} kinds of node"
    require_memory(80 * shape[0] * shape[1], request, "Use fewer communities or unobserved sets.")

    def by_cell(source: np.ndarray, target: np.ndarray) -> np.ndarray:
        row = senders.of(source)
        column = receivers.of(target)
        cell = (row * shape[1] + column)[(row >= 0) & (column >= 0)]
        return np.bincount(cell, minlength=shape[0] * shape[1]).reshape(shape)

    # The pairs of each cell, without loops and without those that are unobserved.
    n_senders = np.bincount(senders.number)
    n_receivers = np.bincount(receivers.number)
    n_pairs = np.outer(n_senders, n_receivers) - by_cell(senders.nodes, senders.nodes)
    if len(mask.pairs):
        n_pairs -= by_cell(hidden_source, hidden_target)
    if mask.blocks.nnz:
        blocks = mask.blocks[mask.node_class[senders.example]]
        n_pairs *= blocks[:, mask.node_class[receivers.example]].toarray() == 0

    communities = community[0, senders.example], community[1, receivers.example]
    probability = _fitted_probabilities(by_cell(source, target), n_pairs, *communities)
    return DegreeModel(senders, receivers, probability)


def _node_classes(
    ends: np.ndarray, hidden_ends: np.ndarray, mask: Mask, community: np.ndarray
) -> NodeClasses:
    """Put nodes together that have about the same degree, community and unobserved pairs."""
    nodes, position = numbered(ends)
    degree = np.bincount(position)
    exact = _LARGEST_EXACT_DEGREE
    key = np.where(degree <= exact, degree, exact * (1 + np.log(degree / exact))).astype(np.int64)
    key = key * (community.max(initial=0) + 1) + community[nodes]
    key = key * mask.blocks.shape[0] + mask.node_class[nodes]
    if len(hidden_ends):
        n_hidden = np.bincount(positions_among(hidden_ends, nodes), minlength=len(nodes) + 1)
        key = key * _N_EXPOSURE_CLASSES + _N_EXPOSURE_CLASSES * n_hidden[:-1] // mask.n_nodes
    _, first, number = np.unique(key, return_index=True, return_inverse=True)
    return NodeClasses(nodes, number, nodes[first])


def _fitted_probabilities(
    n_edges: np.ndarray, n_pairs: np.ndarray, row_group: np.ndarray, column_group: np.ndarray
) -> np.ndarray:
    """Maximise the likelihood by Newton steps on the rows, columns and blocks in turn."""
    from ..._kernels.overlaps import fit_margin

    if not n_edges.size:
        return np.zeros(n_edges.shape)
    margins = [*np.indices(n_edges.shape)]
    if row_group.any() or column_group.any():
        block = row_group[:, None] * (column_group.max() + 1) + column_group
        margins.append(block)
        # A block without edges has the probability 0, which no finite step would reach.
        n_pairs = n_pairs * (np.bincount(block.ravel(), n_edges.ravel())[block] > 0)

    # Start from rates in proportion to both degrees, as in the model of Chung and Lu.
    row_density, column_density = (n_edges.sum(axis) / n_pairs.sum(axis) for axis in (1, 0))
    odds = np.outer(row_density, column_density) * n_pairs.sum() / n_edges.sum()
    cells = odds.ravel(), n_edges.ravel().astype(float), n_pairs.ravel().astype(float)
    terms = [(term.ravel(), np.empty((term.max() + 1, 2))) for term in margins]
    for _ in range(_MOST_STEPS):
        stop_if_cancelled()
        gaps = [fit_margin(*cells, term, scratch) for term, scratch in terms]
        if max(gaps) < _TOLERANCE**2:
            break
    return odds / (1 + odds) * (n_pairs > 0)
