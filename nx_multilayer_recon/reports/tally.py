"""All pairs of a network, counted by which layers observe them and which report a tie."""

from dataclasses import dataclass

import numpy as np

from .._data.mask import per_layer
from .._data.tensor import Tensor
from .._utils.arrays import common_refinement, distinct, entries_at, numbered, positions_among
from .._utils.memory import require_memory


@dataclass(frozen=True)
class Tally:
    """A row for each pattern of reports, and a column for each layer."""

    says_yes: np.ndarray
    says_no: np.ndarray  # where a layer says neither, the pair is unobserved
    n_pairs: np.ndarray

    @classmethod
    def of(cls, tensor: Tensor) -> "Tally":
        """List the linked and the singly masked pairs, and count the rest by classes of nodes."""
        N = tensor.n_nodes
        keys = distinct(
            np.concatenate(
                [
                    tensor.pair_keys(tensor.source, tensor.target),
                    *(mask.pairs for mask in tensor.masks),
                ]
            )
        )
        u, v = np.divmod(keys, N)
        if not tensor.directed:
            u, v = u[u < v], v[u < v]
        node_class, example = common_refinement((mask.node_class for mask in tensor.masks), N)
        n_classes = len(example)
        require_memory(
            24 * (len(u) + n_classes**2) * tensor.n_layers,
            "A consensus of these layers",
            "Select fewer layers.",
        )
        sizes = np.bincount(node_class).astype(float)
        n_between = np.outer(sizes, sizes) - np.diag(sizes)
        np.subtract.at(n_between, (node_class[u], node_class[v]), 1 if tensor.directed else 2)
        if not tensor.directed:
            n_between = (n_between + n_between.T) / 4
        a, b = (example[ends] for ends in np.divmod(np.arange(n_classes**2), n_classes))
        is_in_block = per_layer(
            lambda mask: entries_at(mask.blocks, mask.node_class[a], mask.node_class[b]) > 0,
            tensor.masks,
        )

        listed_yes, listed_no = reports_at(tensor, u, v)
        yes = np.vstack([listed_yes, np.zeros((len(a), tensor.n_layers), bool)])
        no = np.vstack([listed_no, ~np.transpose(is_in_block)])
        n_pairs = np.append(np.ones(len(u)), n_between)
        _, first, pattern = np.unique(
            np.packbits(np.hstack([yes, no]), axis=1),
            axis=0,
            return_index=True,
            return_inverse=True,
        )
        n_pairs = np.bincount(pattern.ravel(), n_pairs)
        is_kept = (n_pairs > 0) & (yes | no)[first].any(axis=1)
        return cls(1.0 * yes[first[is_kept]], 1.0 * no[first[is_kept]], n_pairs[is_kept])


def reports_at(tensor: Tensor, u: np.ndarray, v: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return pairs x layers twice: who reports a tie, and who reports none."""
    keys_of = tensor.pair_keys if tensor.directed else tensor.unordered_pair_keys
    keys, pair = numbered(keys_of(u, v))
    says_yes = np.zeros((len(keys) + 1, tensor.n_layers), bool)
    says_yes[positions_among(keys_of(tensor.source, tensor.target), keys), tensor.layer] = True
    says_yes = says_yes[pair]
    is_hidden = np.transpose(per_layer(lambda mask: mask.hides(u, v), tensor.masks))
    return says_yes, ~says_yes & ~is_hidden
