"""The denominators of EM: sums over the observed pairs, which are far too many to visit.

Each is the sum over all pairs, which factorises, less the sum over the hidden ones. A hidden block
factorises too, into the sums of two classes of nodes, so only single hidden pairs are visited.
All nodes of a group hide the same blocks, and share that work.
"""

import numpy as np

from .jit import helper, inlined
from .layout import Edges, Exposure, Hidden, Sums
from .matrices import add_matrix
from .vectors import add_outer, add_product, add_scaled, assign, clear, maximum, subtract

_ROUNDING = 1e-13  # what "all pairs less the hidden ones" can lose, relative to all pairs


@helper
def begin_pass(
    V: np.ndarray, W: np.ndarray, exposure: Exposure, hidden: Hidden, sums: Sums
) -> None:
    """Prepare `sum_observed_partners` for a pass over the nodes, group by group."""
    _sum_nodes(V, hidden, sums)
    sums.by_mask.fill(0.0)
    sums.all_pairs.fill(0.0)
    for term in range(len(exposure.layer)):
        core, weight = W[exposure.layer[term]], exposure.weight[term]
        add_matrix(sums.by_mask[exposure.mask[term]], weight, core)
        add_matrix(sums.all_pairs, weight, core)
    clear(sums.v_others)
    add_scaled(sums.v_others, _ROUNDING, sums.v_all)
    clear(sums.floor)
    add_product(sums.floor, sums.v_others, sums.all_pairs)


@inlined
def begin_group(group: int, hidden: Hidden, sums: Sums) -> None:
    """Sum over the partners outside a group, and add up the cores that are observed inside it."""
    _shift_group(-1.0, group, hidden, sums)
    clear(sums.outside)
    add_product(sums.outside, sums.v_all, sums.all_pairs)
    for k in range(len(sums.inside)):
        assign(sums.inside[k], sums.all_pairs[k])
    for mask in range(len(sums.by_mask)):
        if _sum_hidden_classes(hidden.class_of[group, mask], hidden, sums):
            add_matrix(sums.inside, -1.0, sums.by_mask[mask])
        add_product(sums.outside, sums.v_hidden, sums.by_mask[mask])


@inlined
def sum_observed_partners(
    out: np.ndarray, i: int, group: int, V: np.ndarray, hidden: Hidden, sums: Sums
) -> None:
    """Set ``out = sum_jl O_ijl v_j' W_l``. Node i stays out of its group until `end_node`."""
    add_scaled(sums.v_by_group[group], -1.0, V[i])
    assign(out, sums.outside)
    add_product(out, sums.v_by_group[group], sums.inside)
    for row in range(hidden.first_row[i], hidden.first_row[i + 1]):
        _sum_hidden_pairs(row, V, hidden.pairs, sums)
        add_product(out, sums.v_hidden, sums.by_mask[hidden.pairs.layer[row]])
    maximum(out, out, sums.floor)


@inlined
def end_node(i: int, group: int, V: np.ndarray, sums: Sums) -> None:
    add_scaled(sums.v_by_group[group], 1.0, V[i])


@inlined
def end_group(group: int, hidden: Hidden, sums: Sums) -> None:
    _shift_group(1.0, group, hidden, sums)


@helper
def sum_observed_pairs(
    out: np.ndarray, U: np.ndarray, V: np.ndarray, exposure: Exposure, hidden: Hidden, sums: Sums
) -> None:
    """Set ``out[l] = sum_ij O_ijl u_i v_j'``."""
    _sum_nodes(V, hidden, sums)
    sums.all_pairs.fill(0.0)
    sums.by_mask.fill(0.0)  # minus the sum over each mask's hidden pairs
    clear(sums.u_all)
    for group in range(len(hidden.class_of)):
        _shift_group(-1.0, group, hidden, sums)
        _sum_inside(group, U, V, hidden, sums)
        add_matrix(sums.all_pairs, 1.0, sums.inside)
        add_outer(sums.all_pairs, sums.u_group, sums.v_all)
        for mask in range(len(sums.by_mask)):
            if _sum_hidden_classes(hidden.class_of[group, mask], hidden, sums):
                add_matrix(sums.by_mask[mask], -1.0, sums.inside)
            add_outer(sums.by_mask[mask], sums.u_group, sums.v_hidden)
        add_scaled(sums.u_all, 1.0, sums.u_group)
        _shift_group(1.0, group, hidden, sums)
    pairs = hidden.pairs
    for row in range(len(pairs.source)):
        _sum_hidden_pairs(row, V, pairs, sums)
        add_outer(sums.by_mask[pairs.layer[row]], U[pairs.source[row]], sums.v_hidden)

    out.fill(0.0)
    floor = sums.inside
    floor.fill(0.0)
    clear(sums.v_others)
    add_scaled(sums.v_others, _ROUNDING, sums.v_all)
    add_outer(floor, sums.u_all, sums.v_others)
    for mask in range(len(sums.by_mask)):
        observed = sums.by_mask[mask]
        add_matrix(observed, 1.0, sums.all_pairs)
        for k in range(len(observed)):
            maximum(observed[k], observed[k], floor[k])
    for term in range(len(exposure.layer)):
        add_matrix(
            out[exposure.layer[term]], exposure.weight[term], sums.by_mask[exposure.mask[term]]
        )


@helper
def _sum_nodes(V: np.ndarray, hidden: Hidden, sums: Sums) -> None:
    """Add up the rows of V by group, by class, and in all."""
    sums.v_by_class.fill(0.0)
    clear(sums.v_all)
    for group in range(len(hidden.class_of)):
        clear(sums.v_by_group[group])
        for member in range(hidden.first_member[group], hidden.first_member[group + 1]):
            add_scaled(sums.v_by_group[group], 1.0, V[hidden.members[member]])
        _shift_group(1.0, group, hidden, sums)


@inlined
def _sum_inside(group: int, U: np.ndarray, V: np.ndarray, hidden: Hidden, sums: Sums) -> None:
    """Add up a group's u_i, and u_i v_j' over its pairs, which exclude loops."""
    clear(sums.u_group)
    sums.inside.fill(0.0)
    for member in range(hidden.first_member[group], hidden.first_member[group + 1]):
        i = hidden.members[member]
        add_scaled(sums.u_group, 1.0, U[i])
        subtract(sums.v_others, sums.v_by_group[group], V[i])
        add_outer(sums.inside, U[i], sums.v_others)


@inlined
def _shift_group(sign: float, group: int, hidden: Hidden, sums: Sums) -> None:
    """Take a group out of the sums by class and in all, or put it in."""
    add_scaled(sums.v_all, sign, sums.v_by_group[group])
    for own_class in hidden.class_of[group]:
        add_scaled(sums.v_by_class[own_class], sign, sums.v_by_group[group])


@inlined
def _sum_hidden_classes(own_class: int, hidden: Hidden, sums: Sums) -> bool:
    """Set `v_hidden` to minus the classes hidden from one class. Tell if it is among them."""
    clear(sums.v_hidden)
    hides_itself = False
    for block in range(hidden.first_block[own_class], hidden.first_block[own_class + 1]):
        add_scaled(sums.v_hidden, -1.0, sums.v_by_class[hidden.block_class[block]])
        hides_itself |= hidden.block_class[block] == own_class
    return hides_itself


@inlined
def _sum_hidden_pairs(row: int, V: np.ndarray, pairs: Edges, sums: Sums) -> None:
    """Set `v_hidden` to minus the partners in one row of single pairs."""
    clear(sums.v_hidden)
    for pair in range(pairs.start[row], pairs.start[row + 1]):
        add_scaled(sums.v_hidden, -pairs.counts[pair], V[pairs.target[pair]])
