"""How far each pair counts as observed in a fit, and the same in the arrays of the kernels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._data.mask import Mask, per_layer
from .._kernels.layout import Exposure, Hidden, as_rows, unsigned
from .._utils.arrays import common_refinement


class ExposureTerm(NamedTuple):
    """The pairs outside `mask` count `weight` times in a layer. A layer's terms add up."""

    layer: int
    mask: Mask
    weight: float = 1.0
    hidden_shares: np.ndarray | None = None  # of the mask's single pairs, if not all 1


def on_nodes(terms: Sequence[ExposureTerm], nodes: np.ndarray) -> list[ExposureTerm]:
    """Return the terms among some nodes, whose positions are given in rising order."""
    masks = per_layer(lambda mask: mask.on_nodes(nodes), [term.mask for term in terms])
    found = []
    for (layer, whole, weight, shares), mask in zip(terms, masks, strict=True):
        shares = None if shares is None else shares[whole.pairs_among(nodes)]
        found.append(ExposureTerm(layer, mask, weight, shares))
    return found


def exposure_arrays(
    terms: Sequence[ExposureTerm], directed: bool
) -> tuple[Exposure, Hidden, Hidden]:
    """Return the terms, their distinct masks, and those masks transposed."""
    by_mask = {id(term.mask): term for term in terms}
    number = {key: position for position, key in enumerate(by_mask)}
    exposure = Exposure(
        layer=np.array([term.layer for term in terms], np.uint32),
        mask=np.array([number[id(term.mask)] for term in terms], np.uint32),
        weight=np.array([term.weight for term in terms], float),
    )
    masks = [term.mask for term in by_mask.values()]
    N = terms[0].mask.n_nodes

    # Nodes that every mask puts in one class form a group, and share their sums.
    partitions = {id(mask.node_class): mask.node_class for mask in masks}
    group, member = common_refinement(partitions.values(), N)
    members = unsigned(np.argsort(group, kind="stable"))
    first_member = unsigned(np.append(0, np.cumsum(np.bincount(group))))

    # Number the classes of all masks in one series, and list the hidden blocks between them.
    first_class = np.cumsum([0, *(mask.blocks.shape[0] for mask in masks)])
    class_of = np.column_stack([mask.node_class[member] for mask in masks]) + first_class[:-1]
    first_block = np.cumsum(np.concatenate([[0], *(np.diff(mask.blocks.indptr) for mask in masks)]))
    block_class = np.concatenate(
        [mask.blocks.indices + n for mask, n in zip(masks, first_class, strict=False)]
    )
    blocks = sparse.csr_array(
        (np.ones(len(block_class)), block_class, first_block), (first_class[-1],) * 2
    )

    # List the pairs that are hidden singly, each with the mask that hides it.
    owner = np.repeat(np.arange(len(masks)), [len(mask.pairs) for mask in masks])
    ends = np.divmod(np.concatenate([mask.pairs for mask in masks]), N)
    hidden_shares = np.concatenate(
        [
            np.ones(len(term.mask.pairs)) if term.hidden_shares is None else term.hidden_shares
            for term in by_mask.values()
        ]
    )

    def hidden(blocks: sparse.csr_array, source: np.ndarray, target: np.ndarray) -> Hidden:
        order = np.argsort(source, kind="stable")
        pairs = as_rows(owner[order], source[order], target[order], hidden_shares[order])
        first_row = unsigned(np.searchsorted(pairs.source, np.arange(N + 1)))
        by_class = unsigned(class_of), blocks.indptr.astype(np.uint64), unsigned(blocks.indices)
        return Hidden(members, first_member, *by_class, first_row, pairs)

    targets = hidden(blocks, *ends)
    is_needed = directed and any(masks)
    return exposure, targets, hidden(blocks.T.tocsr(), *ends[::-1]) if is_needed else targets
