"""EM for A_ijl ~ Poisson(rate_ijl), with rate_ijl = u_i' W_l v_j and W_l = sum_c Y_lc G_c.

Let R_ijl = A_ijl / rate_ijl, which is 0 off the edges, and let O_ijl be 1 on the observed pairs.
Each update multiplies a parameter by a numerator, a sum with the weights R, over a denominator,
the same sum with the weights O. The E step is one pass over the edges, and gives all numerators.
The M step then updates U, V, Y and G in turn. Its denominators never touch an edge: see
`observed.py`.

Accelerated steps start a little further along the last step (Nesterov's momentum, on logarithms).
That takes about a quarter of the steps. The momentum starts afresh, and more gently, whenever
the likelihood falls.
"""

import math

import numpy as np

from .jit import helper, kernel
from .layout import Edges, Exposure, Hidden, Problem, Progress, State, Sums, Terms
from .matrices import add_matrix, inner, symmetrise, transpose
from .observed import (
    begin_group,
    begin_pass,
    end_group,
    end_node,
    sum_observed_pairs,
    sum_observed_partners,
)
from .vectors import NEGLIGIBLE, add_outer, add_product, clear, dot, lift, share_counts, times_ratio

_CHECK_EVERY = 5
_LONGEST_RUN = 100  # steps: where the optimum lies at infinity, momentum would drift on for ever
_RAMP, _MOST_MOMENTUM = 1.5, 0.9
_FLOOR, _FLOOR_PER_GAIN = 5.0, 10.0  # it falls with the square of the step, and with the gain


@kernel
def iterate(
    problem: Problem,
    state: State,
    progress: Progress,
    pause_at: int,
    last_step: int,
    tol: float,
    total_count: float,
) -> tuple[int, float, float, int, int, bool]:
    """Go on from `progress`, and return its next values. The last step is always a plain one."""
    (U, V, Y, G, W, free, previous), terms, sums = state
    exposure, hidden = problem.exposure, problem.hidden_targets
    step, likelihood, floor, n_accelerated, n_falls, converged = progress
    while True:
        is_last = converged or step == last_step
        if step == pause_at and not is_last:
            return step, likelihood, floor, n_accelerated, n_falls, False
        if len(previous) and not converged and step + 1 < last_step:
            _accelerate(free, previous, n_accelerated / (n_accelerated + _RAMP * (1 + n_falls)))
            n_accelerated += 1
            floor = min(floor, _FLOOR / (step + 1) ** 2)
            _raise_to_floor(U, sums.u_all, floor, terms.u_W)
            if problem.directed:
                _raise_to_floor(V, sums.v_all, floor, terms.u_W)
        if Y.shape[1]:
            _mix_cores(W, Y, G)
        transpose(terms.W_transposed, W)
        is_check = is_last or (tol > 0 and step % _CHECK_EVERY == 0 and step > 0)
        logs = _numerators(problem.edges, U, V, W, terms, is_check)
        if is_check:
            sum_observed_pairs(terms.denominator_W, U, V, exposure, hidden, sums)
            rates = 0.0
            for layer in range(len(W)):
                rates += inner(W[layer], terms.denominator_W[layer])
            earlier, likelihood = likelihood, logs - (rates if problem.directed else rates / 2)
            if is_last:
                return step, likelihood, floor, n_accelerated, n_falls, converged
            # With weights the likelihood can pass through 0, where no relative gain is small.
            gain = (likelihood - earlier) / max(abs(likelihood), total_count, NEGLIGIBLE)
            # Until the floor is low, its cost can cancel the gain of the steps.
            converged = abs(gain) <= tol and floor <= 4 * _FLOOR_PER_GAIN * tol
            floor = min(floor, max(_FLOOR_PER_GAIN * abs(gain), floor / 4))
            if gain < 0 or n_accelerated > _LONGEST_RUN:
                n_accelerated, n_falls, floor = 0, n_falls + 1, floor / 4

        _update_memberships(
            U, terms.numerator_U, V, terms.W_transposed, exposure, hidden, terms.denominator_u, sums
        )
        if problem.directed:  # V is the U of the transposed network
            _update_memberships(
                V,
                terms.numerator_V,
                U,
                W,
                exposure,
                problem.hidden_sources,
                terms.denominator_u,
                sums,
            )
        sum_observed_pairs(terms.denominator_W, U, V, exposure, hidden, sums)
        if not problem.directed:
            symmetrise(terms.numerator_W, 1.0)  # the denominator runs over both orders of a pair
            symmetrise(terms.denominator_W, 0.5)  # or rounding would pull the cores out of symmetry
        if Y.shape[1]:
            _update_mixed_cores(Y, G, terms)
        else:
            # W_l <- W_l * (sum_ij R_ijl u_i v_j') / (sum_ij O_ijl u_i v_j')
            for layer in range(len(W)):
                _multiply_matrix(W[layer], terms.numerator_W[layer], terms.denominator_W[layer])
        step += 1


@helper
def _accelerate(free: np.ndarray, previous: np.ndarray, momentum: float) -> None:
    """Multiply each parameter by about its last ratio to the power `momentum`."""
    momentum = min(momentum, _MOST_MOMENTUM)
    more, less = 1 + momentum, 1 - momentum
    for k in range(len(free)):
        now, before = free[k], previous[k]
        free[k] = now * (more * now + less * before) / (less * now + more * before + NEGLIGIBLE**2)
        previous[k] = now


@helper
def _raise_to_floor(U: np.ndarray, totals: np.ndarray, share: float, inverse: np.ndarray) -> None:
    """Spread a `share` of each node over all communities: EM is slow to grow a tiny membership."""
    n_communities = 0
    for total in totals:
        n_communities += total > 0
    for k in range(len(totals)):
        inverse[k] = share / (n_communities * totals[k]) if totals[k] > 0 else 0.0
    for i in range(len(U)):
        lift(U[i], dot(U[i], inverse), totals)


@helper
def _mix_cores(W: np.ndarray, Y: np.ndarray, G: np.ndarray) -> None:
    W.fill(0.0)
    for layer in range(len(Y)):
        for c in range(len(G)):
            add_matrix(W[layer], Y[layer, c], G[c])


@helper
def _numerators(
    edges: Edges, U: np.ndarray, V: np.ndarray, W: np.ndarray, terms: Terms, needs_logs: bool
) -> float:
    """Take the E step, and return sum_ijl A_ijl log(rate_ijl) if that is needed.

    numerator_U[i] = sum_jl R_ijl W_l v_j
    numerator_V[j] = sum_il R_ijl W_l' u_i
    numerator_W[l] = sum_ij R_ijl u_i v_j'
    """
    numerator_U, numerator_V, numerator_W = terms.numerator_U, terms.numerator_V, terms.numerator_W
    u_W, R_v, rates = terms.u_W, terms.R_v, terms.rates
    numerator_U.fill(0.0)
    numerator_V.fill(0.0)
    numerator_W.fill(0.0)
    logs, product = 0.0, 1.0
    for row in range(len(edges.source)):
        i, layer, first, end = (
            edges.source[row],
            edges.layer[row],
            edges.start[row],
            edges.start[row + 1],
        )
        clear(u_W)
        add_product(u_W, U[i], W[layer])  # once for the row, so that an edge costs O(K)
        clear(R_v)
        share_counts(R_v, numerator_V, rates, u_W, V, edges.target, edges.counts, first, end)
        add_product(numerator_U[i], R_v, terms.W_transposed[layer])
        add_outer(numerator_W[layer], U[i], R_v)
        if needs_logs:
            for edge in range(first, end):
                if edges.counts[edge] != 1.0:
                    logs += edges.counts[edge] * math.log(rates[edge - first])
                    continue
                product *= rates[edge - first]  # a logarithm is slow, so single edges share one
                if not 1e-100 < product < 1e100:
                    logs, product = logs + math.log(product), 1.0
    return logs + math.log(product)


@helper
def _update_memberships(
    U: np.ndarray,
    numerator: np.ndarray,
    V: np.ndarray,
    W_transposed: np.ndarray,
    exposure: Exposure,
    hidden: Hidden,
    denominator: np.ndarray,
    sums: Sums,
) -> None:
    """u_i <- u_i * (sum_jl R_ijl W_l v_j) / (sum_jl O_ijl W_l v_j)

    Nodes take their turns one by one. When V is U, each then sees those before it as updated,
    which keeps the likelihood rising; updating all at once can cycle.
    """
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
def _update_mixed_cores(Y: np.ndarray, G: np.ndarray, terms: Terms) -> None:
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


@helper
def _multiplied(value: float, numerator: float, denominator: float) -> float:
    value = value * numerator / denominator if denominator > 0 else 0.0
    return value if value > NEGLIGIBLE else 0.0


@helper
def _multiply_matrix(values: np.ndarray, numerator: np.ndarray, denominator: np.ndarray) -> None:
    for k in range(len(values)):
        times_ratio(values[k], values[k], numerator[k], denominator[k])
