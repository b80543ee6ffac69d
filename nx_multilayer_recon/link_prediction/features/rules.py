"""Typed paths: the sequences of two or three (layer, direction) steps that best predict the target.

As in AnyBURL (Meilicke et al., IJCAI 2019), rules are drawn from paths between the ends of known
edges, and each gets a confidence: the share of the pairs that it reaches which are edges.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from ..._kernels.layout import RuleScratch, TypedSteps
from ..._utils.arrays import numbered, stable_order
from ..._utils.parallel import stop_if_cancelled
from .family import Family, Feature, LayerContext

TYPED = "paths of certain layers and directions"

_NAMES = "surest rule", "all rules", "rules from the source", "rules from the target"
_DRAWS_PER_EDGE = 24
_MOST_DRAWS = 150_000
_PSEUDO_COUNT = 10  # pairs, which keep a rare rule from looking sure
_LEAST_BUDGET = 100_000  # paths
_MOST_PATHS_OF_A_SOURCE = 20_000  # for one rule
_CHUNK = 1 << 16


def typed_paths(context: LayerContext) -> Family:
    """A step's type is 2 * layer along an edge, and 2 * layer + 1 against it."""
    network = context.network
    steps: TypedSteps = network.shared("typed steps", lambda: _typed_steps(context))
    table = network.remembered(f"{context.layer}/rules", lambda: _learned_rules(context, steps))
    rules = np.ascontiguousarray(table[:, :3], np.int64)
    confidence = np.ascontiguousarray(table[:, 3])
    if not ((rules >= [0, 0, -1]) & (rules < steps.n_types)).all():
        raise ValueError("the rules belong to another network")

    def applied(u: np.ndarray, v: np.ndarray) -> np.ndarray:
        from ..._kernels.rules import apply_rules

        found = np.zeros((len(u), len(_NAMES) + 1), np.float32)
        if not (len(u) and len(rules)):
            return found
        N = context.tensor.n_nodes
        is_sorted = bool((u[1:] >= u[:-1]).all())
        order = slice(None) if is_sorted else stable_order(u)
        source = np.ascontiguousarray(u[order], np.int64)
        target = np.ascontiguousarray(v[order], np.int64)
        scratch = _scratch(N)
        place = np.full(N, -1, np.int32)
        for first in range(0, len(u), _CHUNK):
            stop_if_cancelled()
            part = slice(first, first + _CHUNK)
            apply_rules(
                steps, rules, confidence, _MOST_PATHS_OF_A_SOURCE,
                source[part], target[part], scratch, place, found[part],
            )  # fmt: skip
        if not is_sorted:
            found[order] = found.copy()
        return found

    def features(u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        values = applied(u, v)
        if not context.directed:
            values = (values + applied(v, u)) / 2
        for name, column in zip(_NAMES, values.T, strict=False):
            yield Feature(name, TYPED, column)

    def words(u: int, v: int) -> Mapping[str, str]:
        number = int(applied(np.array([u]), np.array([v]))[0, -1])
        if not number:
            return {TYPED: "no telling path"}
        names = context.tensor.layers
        legs = [
            f'"{names[step // 2]}"' + (" backwards" if step % 2 else "")
            for step in rules[number - 1]
            if step >= 0
        ]
        return {TYPED: f"a path along {', then '.join(legs)}"}

    return Family(features, words)


def _scratch(n_nodes: int) -> RuleScratch:
    return RuleScratch(np.zeros(n_nodes + 1, np.int32), np.zeros((n_nodes, 2)))


def _opposite(context: LayerContext, types: np.ndarray) -> np.ndarray:
    return types ^ np.array(context.tensor.layer_is_directed)[types // 2]


def _typed_steps(context: LayerContext) -> TypedSteps:
    tensor = context.tensor
    n_types = 2 * tensor.n_layers
    layer, source, target = tensor.both_ways()
    is_directed = np.array(tensor.layer_is_directed)[layer]
    types = np.append(2 * layer, 2 * layer[is_directed] + 1)
    start = np.append(source, target[is_directed]).astype(np.int64)
    end = np.append(target, source[is_directed]).astype(np.int64)
    row = start * n_types + types
    sizes = np.bincount(row, minlength=tensor.n_nodes * n_types)
    order = stable_order(row)
    chance_back = 1 / sizes[end * n_types + _opposite(context, types)]
    first = np.append(0, np.cumsum(sizes)).astype(np.int32)
    return TypedSteps(
        first, end[order].astype(np.int32), chance_back[order].astype(np.float32), n_types
    )


def _learned_rules(context: LayerContext, steps: TypedSteps) -> np.ndarray:
    """Return a row for each rule: its three types, the last perhaps -1, and its confidence."""
    from ..._kernels.rules import judge_rules

    A = context.adjacency
    constants = context.constants
    rng = np.random.default_rng([context.network.seed, context.layer])
    rules = _drawn_rules(context, steps, rng) if A.nnz else np.zeros((0, 3), np.int64)
    if not len(rules):
        return np.zeros((0, 4))

    # Judge them on nodes with an edge in the layer, since the others may lack all of theirs.
    budget = max(constants.paths_per_edge * A.nnz, _LEAST_BUDGET)
    N = context.tensor.n_nodes
    sources = rng.permutation(np.flatnonzero(np.diff(A.indptr)))
    counts = np.zeros((len(rules), 4), np.int64)
    most_paths = int(max(constants.judged_share * budget, _LEAST_BUDGET) / len(rules))
    judge_rules(
        steps, rules, 2 * context.layer, sources, most_paths, _scratch(N), np.full(N, -1), counts
    )
    n_tried, n_paths, n_reached, n_hits = counts.T
    confidence = n_hits / (n_reached + _PSEUDO_COUNT)

    # Keep those that find most edges with most confidence, while their paths are affordable.
    n_starts = context.network.shared(
        "nodes by type", lambda: np.count_nonzero(np.diff(steps.first).reshape(N, -1), axis=0)
    )
    cost = n_paths / n_tried * np.maximum(n_starts[rules[:, 0]], len(sources))
    worth = confidence * n_hits / n_tried
    chosen: list[int] = []
    for rule in np.argsort(-worth, kind="stable"):
        if n_hits[rule] and cost[rule] <= budget / 2:
            chosen.append(rule)
            budget -= cost[rule]
    chosen.sort(key=lambda rule: -confidence[rule])
    return np.column_stack([rules, confidence])[chosen]


def _drawn_rules(context: LayerContext, steps: TypedSteps, rng: np.random.Generator) -> np.ndarray:
    """Step at random from the ends of known edges, and list the commonest ways to meet."""
    network = context.network
    edges = context.adjacency.tocoo()
    n_draws = min(_DRAWS_PER_EDGE * edges.nnz, _MOST_DRAWS)
    drawn = rng.integers(edges.nnz, size=n_draws)
    u = edges.row[drawn].astype(np.int64)
    v = edges.col[drawn].astype(np.int64)
    T = steps.n_types

    def step_from(nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        entry = rng.integers(steps.first[nodes * T], steps.first[(nodes + 1) * T])
        return steps.neighbour[entry], entry_types[entry]

    entry_types = network.shared(
        "types of steps",
        lambda: np.repeat(np.arange(len(steps.first) - 1) % T, np.diff(steps.first)),
    )
    a, first_type = step_from(u)
    b, type_from_v = step_from(v)
    # A quarter of the draws look for two steps, and so go straight on to v.
    is_short = np.arange(n_draws) % 4 == 0
    b = np.where(is_short, v, b)
    last_type = np.where(is_short, -1, _opposite(context, type_from_v))

    # The middle step is one of the edges between a and b, either way.
    has_edge = network.has_edge
    is_against = rng.random(n_draws) < 0.5
    rows = network.rows(np.where(is_against, b, a), np.where(is_against, a, b))
    n_between = has_edge.indptr[rows + 1] - has_edge.indptr[rows]
    meets = np.flatnonzero((n_between > 0) & (a != v) & (b != u))
    layer = has_edge.indices[has_edge.indptr[rows[meets]] + rng.integers(n_between[meets])].astype(
        np.int64
    )
    middle_type = np.where(is_against[meets], _opposite(context, 2 * layer), 2 * layer)

    keys, rule = numbered((first_type[meets] * T + middle_type) * (T + 1) + last_type[meets] + 1)
    n_draws_of_rule = np.bincount(rule, minlength=len(keys))
    commonest = np.argsort(-n_draws_of_rule, kind="stable")
    keys = keys[commonest[: context.constants.n_rules]]
    return np.column_stack([keys // (T + 1) // T, keys // (T + 1) % T, keys % (T + 1) - 1])
