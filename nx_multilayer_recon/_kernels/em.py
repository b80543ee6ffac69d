"""EM for A_ijl ~ Poisson(rate_ijl), with rate_ijl = u_i' W_l v_j and W_l = sum_c Y_lc G_c.

Let R_ijl = A_ijl / rate_ijl, which is 0 off the edges, and let O_ijl be 1 on the observed pairs.
Each update multiplies a parameter by a numerator, a sum with the weights R, over a denominator,
the same sum with the weights O. The E step is one pass over the edges, and gives all numerators.
The M step then updates U, V, Y and G in turn. Its denominators never touch an edge: see
`observed.py`.
"""

import math
from typing import Any

import numpy as np

from .jit import helper, kernel
from .layout import Edges, Exposure, Hidden, Parameters, Problem, State, Sums, Terms
from .matrices import add_matrix, inner, symmetrise, transpose
from .observed import (
    begin_group,
    begin_pass,
    end_group,
    end_node,
    sum_observed_pairs,
    sum_observed_partners,
)
from .vectors import (
    NEGLIGIBLE,
    add_outer,
    add_product,
    add_scaled,
    clear,
    dot,
    prefetch,
    times_ratio,
)

_CHECK_EVERY = 10
_SMALLEST_RATE = 1e-150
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
    (U, V, Y, G, W), terms, sums = state
    exposure, hidden = problem.exposure, problem.hidden_targets
    transpose(terms.W_transposed, W)
    _numerators(problem.edges, state.parameters, terms)
    _update_memberships(U, terms.numerator_U, V, terms.W_transposed, exposure, hidden, terms, sums)
    if problem.directed:  # V is the U of the transposed network
        _update_memberships(
            V, terms.numerator_V, U, W, exposure, problem.hidden_sources, terms, sums
        )
    sum_observed_pairs(terms.denominator_W, U, V, exposure, hidden, sums)
    if not problem.directed:
        symmetrise(terms.numerator_W, 1.0)  # the denominator runs over both orders of a pair
        symmetrise(terms.denominator_W, 0.5)  # or rounding would pull the cores out of symmetry
    if Y.shape[1]:
        _update_mixed_cores(Y, G, W, terms)
    else:
        # W_l <- W_l * (sum_ij R_ijl u_i v_j') / (sum_ij O_ijl u_i v_j')
        for layer in range(len(W)):
            _multiply_matrix(W[layer], terms.numerator_W[layer], terms.denominator_W[layer])


@helper
def _numerators(edges: Edges, parameters: Parameters, terms: Terms) -> None:
    """Take the E step.

    numerator_U[i] = sum_jl R_ijl W_l v_j
    numerator_V[j] = sum_il R_ijl W_l' u_i
    numerator_W[l] = sum_ij R_ijl u_i v_j'
    """
    U, V, W, u_W, R_v = parameters.U, parameters.V, parameters.W, terms.u_W, terms.R_v
    numerator_U, numerator_V, numerator_W = terms.numerator_U, terms.numerator_V, terms.numerator_W
    numerator_U.fill(0.0)
    numerator_V.fill(0.0)
    numerator_W.fill(0.0)
    for row in range(len(edges.source)):
        i, layer = edges.source[row], edges.layer[row]
        clear(u_W)
        add_product(u_W, U[i], W[layer])  # once for the row, so that an edge costs O(K)
        clear(R_v)
        for edge in range(edges.start[row], edges.start[row + 1]):
            _prefetch_ahead(V, edges.target, edge)
            _prefetch_ahead(numerator_V, edges.target, edge)
            j = edges.target[edge]
            R = edges.counts[edge] / (dot(u_W, V[j]) + _SMALLEST_RATE)
            add_scaled(R_v, R, V[j])
            add_scaled(numerator_V[j], R, u_W)
        add_product(numerator_U[i], R_v, terms.W_transposed[layer])
        add_outer(numerator_W[layer], U[i], R_v)


@helper
def _update_memberships(
    U: np.ndarray,
    numerator: np.ndarray,
    V: np.ndarray,
    W_transposed: np.ndarray,
    exposure: Exposure,
    hidden: Hidden,
    terms: Terms,
    sums: Sums,
) -> None:
    """u_i <- u_i * (sum_jl R_ijl W_l v_j) / (sum_jl O_ijl W_l v_j)

    Nodes take their turns one by one. When V is U, each then sees those before it as updated,
    which keeps the likelihood rising; updating all at once can cycle.
    """
    denominator = terms.denominator_u
    begin_pass(V, W_transposed, exposure, hidden, sums)
    for group in range(len(hidden.class_of)):
        begin_group(group, hidden, sums)
        for member in range(hidden.first_member[group], hidden.first_member[group + 1]):
            i = hidden.members[member]
            sum_observed_partners(denominator, i, group, V, hidden, sums)
            times_ratio(U[i], U[i], numerator[i], denominator)
            end_node(i, group, V, sums)
        end_group(group, hidden, sums)


@helper
def _update_mixed_cores(Y: np.ndarray, G: np.ndarray, W: np.ndarray, terms: Terms) -> None:
    """Update Y, then G. Their terms are those of W, by the chain rule.

    Y_lc <- Y_lc * <G_c, numerator_W[l]> / <G_c, denominator_W[l]>
    G_c <- G_c * (sum_l Y_lc numerator_W[l]) / (sum_l Y_lc denominator_W[l])
    """
    for c in range(len(G)):
        terms.numerator_G.fill(0.0)
        terms.denominator_G.fill(0.0)
        for layer in range(len(Y)):
            numerator, denominator = terms.numerator_W[layer], terms.denominator_W[layer]
            add_matrix(terms.numerator_G, Y[layer, c], numerator)  # with the Y of the E step
            Y[layer, c] = _multiplied(Y[layer, c], inner(G[c], numerator), inner(G[c], denominator))
            add_matrix(terms.denominator_G, Y[layer, c], denominator)
        _multiply_matrix(G[c], terms.numerator_G, terms.denominator_G)
    W.fill(0.0)
    for layer in range(len(Y)):
        for c in range(len(G)):
            add_matrix(W[layer], Y[layer, c], G[c])


@helper
def _log_likelihood(problem: Problem, state: State) -> float:
    """Return sum_ijl A_ijl log(rate_ijl) - O_ijl rate_ijl."""
    (U, V, _, _, W), terms, sums = state
    edges, u_W = problem.edges, terms.u_W
    logs, product = 0.0, 1.0
    for row in range(len(edges.source)):
        clear(u_W)
        add_product(u_W, U[edges.source[row]], W[edges.layer[row]])
        for edge in range(edges.start[row], edges.start[row + 1]):
            _prefetch_ahead(V, edges.target, edge)
            rate = dot(u_W, V[edges.target[edge]]) + _SMALLEST_RATE
            if edges.counts[edge] != 1.0:
                logs += edges.counts[edge] * math.log(rate)
                continue
            product *= rate  # a logarithm costs more than the rest, so single edges share one
            if not 1e-100 < product < 1e100:
                logs, product = logs + math.log(product), 1.0

    sum_observed_pairs(terms.denominator_W, U, V, problem.exposure, problem.hidden_targets, sums)
    rates = 0.0
    for layer in range(len(W)):
        rates += inner(W[layer], terms.denominator_W[layer])
    return logs + math.log(product) - (rates if problem.directed else rates / 2)


@helper
def _prefetch_ahead(rows: np.ndarray, target: np.ndarray, edge: Any) -> None:
    ahead = edge + _LOOK_AHEAD
    if rows.size > _FITS_IN_CACHE and ahead < np.uint64(len(target)):
        prefetch(rows[target[ahead]])


@helper
def _multiplied(value: float, numerator: float, denominator: float) -> float:
    value = value * numerator / denominator if denominator > 0 else 0.0
    return value if value > NEGLIGIBLE else 0.0


@helper
def _multiply_matrix(values: np.ndarray, numerator: np.ndarray, denominator: np.ndarray) -> None:
    for k in range(len(values)):
        times_ratio(values[k], values[k], numerator[k], denominator[k])
