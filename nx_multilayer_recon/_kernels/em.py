"""EM for A_ijl ~ Poisson(u_i' W_l v_j), with W_l = sum_c Y_lc G_c.

Each parameter is multiplied by the data term of its gradient (weights A / rate, on the edges) over
its model term (weights 1, on all observed pairs). One pass over the edges gives every data term:
that is the E step. The M step then maximises over U, V, Y and G in turn, with model terms that
come from column sums and never touch an edge.
"""

import math
from typing import Any

import numpy as np

from .jit import helper, kernel
from .layout import Edges, Hidden, Problem, State
from .vectors import add_product, add_scaled, clear, dot, prefetch

_CHECK_EVERY = 10
_NEGLIGIBLE = 1e-80  # smaller parameters become 0, so that no product of three is denormal
_SMALLEST_RATE = 1e-150
_ROUNDING = 1e-13  # what "all pairs less the hidden ones" can lose, relative to all pairs
_LOOK_AHEAD = np.uint64(24)
_FITS_IN_CACHE = 1 << 15  # numbers


@kernel
def iterate(
    problem: Problem,
    state: State,
    step: int,
    pause_at: int,
    max_iter: int,
    likelihood: float,
    tol: float,
    total_count: float,
) -> tuple[int, float, bool]:
    """Go on from `step`. Return the step reached, the last log-likelihood, and convergence."""
    while step < pause_at:
        _step(problem, state)
        step += 1
        is_check = tol > 0 and step % _CHECK_EVERY == 0
        if is_check or step == max_iter:
            earlier, likelihood = likelihood, _log_likelihood(problem, state)
            # With weights the likelihood can pass through 0, where no relative gain is small.
            if is_check and likelihood - earlier <= tol * max(abs(likelihood), total_count):
                return step, likelihood, True
    return step, likelihood, False


@helper
def _step(problem: Problem, state: State) -> None:
    U, V = state.U, state.V
    _data_terms(problem.edges, state)
    _update_members(U, state.data_U, V, state.W_transposed, problem.hidden_targets, state)
    if problem.directed:
        _update_members(V, state.data_V, U, state.W, problem.hidden_sources, state)
    _model_term_of_cores(problem.hidden_targets, state)
    if not problem.directed:
        _symmetrise(state.data_W, 1.0)  # the model term runs over both orders of a pair
        _symmetrise(state.model_W, 0.5)  # or rounding would pull the cores out of symmetry
    if state.Y.shape[1]:
        _update_mixed_cores(state)
    else:
        _update_own_cores(state)


@helper
def _data_terms(edges: Edges, state: State) -> None:
    U, V, W, W_transposed = state.U, state.V, state.W, state.W_transposed
    data_U, data_V, data_W = state.data_U, state.data_V, state.data_W
    p, t = state.vectors[0], state.vectors[1]
    _transpose(W_transposed, W)
    data_U.fill(0.0)
    data_V.fill(0.0)
    data_W.fill(0.0)
    for row in range(len(edges.source)):
        i, layer = edges.source[row], edges.layer[row]
        clear(p)
        add_product(p, U[i], W[layer])  # p = W_l' u_i, so that an edge costs O(K)
        clear(t)
        for edge in range(edges.start[row], edges.start[row + 1]):
            _prefetch_ahead(V, edges.target, edge)
            _prefetch_ahead(data_V, edges.target, edge)
            j = edges.target[edge]
            ratio = edges.counts[edge] / (dot(p, V[j]) + _SMALLEST_RATE)
            add_scaled(t, ratio, V[j])  # t = sum_j (A / rate) v_j
            add_scaled(data_V[j], ratio, p)
        add_product(data_U[i], t, W_transposed[layer])
        for k in range(W.shape[1]):
            add_scaled(data_W[layer, k], U[i, k], t)


@helper
def _update_members(
    U: np.ndarray, data: np.ndarray, V: np.ndarray, W: np.ndarray, hidden: Hidden, state: State
) -> None:
    """Multiply u_i by its data term over sum_l sum_(j observed) v_j W_l.

    Nodes take their turns one by one. When V is U, each then sees those before it as updated,
    which keeps the likelihood rising; updating all at once can cycle.
    """
    K, sums = W.shape[1], state.group_sums
    everyone, unseen, outside = state.vectors[0], state.vectors[1], state.vectors[2]
    model, floor = state.vectors[3], state.vectors[4]
    W_sum, W_inside = state.matrices[0], state.matrices[1]
    _sum_by_group(sums, everyone, V, hidden)
    W_sum.fill(0.0)
    for layer in range(len(W)):
        _add_matrix(W_sum, 1.0, W[layer])
    clear(floor)
    add_product(floor, everyone, W_sum)

    for group in range(len(sums)):
        add_scaled(everyone, -1.0, sums[group])
        clear(outside)
        add_product(outside, everyone, W_sum)
        W_seen = W_sum
        for plane in range(hidden.n_planes):
            W_plane = W[plane] if hidden.n_planes > 1 else W_sum
            own_share = _sum_hidden(unseen, sums, hidden, group, plane)
            add_product(outside, unseen, W_plane)
            if own_share:
                if W_seen is W_sum:
                    W_seen = W_inside
                    W_seen.fill(0.0)
                    _add_matrix(W_seen, 1.0, W_sum)
                _add_matrix(W_seen, -own_share, W_plane)

        for member in range(hidden.first_member[group], hidden.first_member[group + 1]):
            i = hidden.members[member]
            add_scaled(sums[group], -1.0, V[i])  # no self-loops
            clear(model)
            add_scaled(model, 1.0, outside)
            add_product(model, sums[group], W_seen)
            for k in range(K):
                U[i, k] = _updated(U[i, k], data[i, k], max(model[k], _ROUNDING * floor[k]))
            add_scaled(sums[group], 1.0, V[i])
        add_scaled(everyone, 1.0, sums[group])


@helper
def _model_term_of_cores(hidden: Hidden, state: State) -> None:
    """Set each plane of `model_W` to the sum of u_i v_j' over its observed ordered pairs."""
    U, V, model, sums = state.U, state.V, state.model_W, state.group_sums
    all_v, all_u, group_u, unseen, others = (
        state.vectors[0], state.vectors[1], state.vectors[2], state.vectors[3], state.vectors[4]
    )  # fmt: skip
    shared, K = state.matrices[0], model.shape[1]
    _sum_by_group(sums, all_v, V, hidden)
    model.fill(0.0)
    shared.fill(0.0)
    clear(all_u)
    for group in range(len(sums)):
        first, end = hidden.first_member[group], hidden.first_member[group + 1]
        clear(group_u)
        for member in range(first, end):
            i = hidden.members[member]
            add_scaled(group_u, 1.0, U[i])
            clear(others)
            add_scaled(others, 1.0, all_v)
            add_scaled(others, -1.0, V[i])
            for k in range(K):
                add_scaled(shared[k], U[i, k], others)
        add_scaled(all_u, 1.0, group_u)
        for plane in range(hidden.n_planes):
            own_share = _sum_hidden(unseen, sums, hidden, group, plane)
            for k in range(K):
                add_scaled(model[plane, k], group_u[k], unseen)
            if own_share:
                for k in range(K):
                    add_scaled(model[plane, k], -own_share * group_u[k], sums[group])
                    for member in range(first, end):
                        i = hidden.members[member]
                        add_scaled(model[plane, k], own_share * U[i, k], V[i])
    for plane in range(hidden.n_planes):
        for k in range(K):
            for m in range(K):
                observed = model[plane, k, m] + shared[k, m]
                model[plane, k, m] = max(observed, _ROUNDING * all_u[k] * all_v[m])


@helper
def _update_own_cores(state: State) -> None:
    W, K = state.W, state.W.shape[1]
    for layer in range(len(W)):
        data, model = state.data_W[layer], state.model_W[layer % len(state.model_W)]
        for k in range(K):
            for m in range(K):
                W[layer, k, m] = _updated(W[layer, k, m], data[k, m], model[k, m])


@helper
def _update_mixed_cores(state: State) -> None:
    """Update Y, then G. Their terms are those of W, by the chain rule."""
    Y, G, K = state.Y, state.G, state.G.shape[1]
    data_G, model_G = state.matrices[0], state.matrices[1]
    for c in range(len(G)):
        data_G.fill(0.0)
        model_G.fill(0.0)
        for layer in range(len(Y)):
            data, model = state.data_W[layer], state.model_W[layer % len(state.model_W)]
            _add_matrix(data_G, Y[layer, c], data)
            Y[layer, c] = _updated(Y[layer, c], _inner(G[c], data), _inner(G[c], model))
            _add_matrix(model_G, Y[layer, c], model)
        for k in range(K):
            for m in range(K):
                G[c, k, m] = _updated(G[c, k, m], data_G[k, m], model_G[k, m])
    state.W.fill(0.0)
    for layer in range(len(Y)):
        for c in range(len(G)):
            _add_matrix(state.W[layer], Y[layer, c], G[c])


@helper
def _log_likelihood(problem: Problem, state: State) -> float:
    """Return sum A log(rate) - rate over the observed pairs."""
    edges, U, V, W, p = problem.edges, state.U, state.V, state.W, state.vectors[0]
    logs, product = 0.0, 1.0
    for row in range(len(edges.source)):
        clear(p)
        add_product(p, U[edges.source[row]], W[edges.layer[row]])
        for edge in range(edges.start[row], edges.start[row + 1]):
            _prefetch_ahead(V, edges.target, edge)
            rate = dot(p, V[edges.target[edge]]) + _SMALLEST_RATE
            if edges.counts[edge] != 1.0:
                logs += edges.counts[edge] * math.log(rate)
                continue
            product *= rate  # a logarithm costs more than the rest, so single edges share one
            if not 1e-100 < product < 1e100:
                logs, product = logs + math.log(product), 1.0

    _model_term_of_cores(problem.hidden_targets, state)
    rates = 0.0
    for layer in range(len(W)):
        rates += _inner(W[layer], state.model_W[layer % len(state.model_W)])
    return logs + math.log(product) - (rates if problem.directed else rates / 2)


@helper
def _prefetch_ahead(rows: np.ndarray, target: np.ndarray, edge: Any) -> None:
    ahead = edge + _LOOK_AHEAD
    if rows.size > _FITS_IN_CACHE and ahead < np.uint64(len(target)):
        prefetch(rows[target[ahead]])


@helper
def _updated(value: float, data: float, model: float) -> float:
    value = value * data / model if model > 0 else 0.0
    return value if value > _NEGLIGIBLE else 0.0


@helper
def _sum_by_group(sums: np.ndarray, total: np.ndarray, V: np.ndarray, hidden: Hidden) -> None:
    clear(total)
    for group in range(len(sums)):
        clear(sums[group])
        for member in range(hidden.first_member[group], hidden.first_member[group + 1]):
            add_scaled(sums[group], 1.0, V[hidden.members[member]])
        add_scaled(total, 1.0, sums[group])


@helper
def _sum_hidden(out: np.ndarray, sums: np.ndarray, hidden: Hidden, group: int, plane: int) -> float:
    """Set `out` to minus the other groups' hidden sums. Return the hidden share inside `group`."""
    clear(out)
    own_share, row = 0.0, group * hidden.n_planes + plane
    for block in range(hidden.start[row], hidden.start[row + 1]):
        if hidden.other[block] == group:
            own_share = hidden.share[block]
        else:
            add_scaled(out, -hidden.share[block], sums[hidden.other[block]])
    return own_share


@helper
def _add_matrix(out: np.ndarray, scale: float, matrix: np.ndarray) -> None:
    for k in range(len(out)):
        add_scaled(out[k], scale, matrix[k])


@helper
def _inner(A: np.ndarray, B: np.ndarray) -> float:
    total = 0.0
    for k in range(len(A)):
        total += dot(A[k], B[k])
    return total


@helper
def _transpose(out: np.ndarray, W: np.ndarray) -> None:
    for layer in range(len(W)):
        for k in range(W.shape[1]):
            for m in range(W.shape[1]):
                out[layer, k, m] = W[layer, m, k]


@helper
def _symmetrise(W: np.ndarray, scale: float) -> None:
    for layer in range(len(W)):
        for k in range(W.shape[1]):
            for m in range(k + 1):
                W[layer, k, m] = W[layer, m, k] = scale * (W[layer, k, m] + W[layer, m, k])
