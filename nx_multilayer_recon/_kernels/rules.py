"""Following typed paths: two or three steps, each along or against the edges of one layer.

Node i has the steps of type t in ``first[i * n_types + t]`` up to the next entry. A path visits no
node twice, so that an edge cannot vouch for itself.
"""

import numpy as np

from .jit import helper, kernel
from .layout import RuleScratch, TypedSteps


@helper
def _follow(
    steps: TypedSteps,
    rule: np.ndarray,
    u: int,
    most_paths: int,
    scratch: RuleScratch,
    place: np.ndarray | None,
) -> tuple[int, int]:
    """List the nodes that a rule reaches from u, with a walk's chance of each, forth and back.

    If `place` is given, only nodes with a place of 0 or more are listed.
    Return the numbers of nodes and of paths. It stops soon after `most_paths`.
    """
    first, neighbour, chance_back, n_types = steps
    reached, chances = scratch
    n_reached = 0
    n_paths = 0
    row = u * n_types + rule[0]
    for i in range(first[row], first[row + 1]):
        a = neighbour[i]
        row_a = a * n_types + rule[1]
        n_paths += 1
        for j in range(first[row_a], first[row_a + 1]):
            b = neighbour[j]
            n_paths += 1
            if b == u:
                continue
            forth = 1 / ((first[row + 1] - first[row]) * (first[row_a + 1] - first[row_a]))
            back = chance_back[i] * chance_back[j]
            # A rule of two steps ends here, as if its third led only to b itself.
            start, end = j, j + 1
            if rule[2] >= 0:
                start, end = first[b * n_types + rule[2]], first[b * n_types + rule[2] + 1]
                n_paths += end - start
            for k in range(start, end):
                v = neighbour[k]
                if place is not None and place[v] < 0:
                    continue
                if v != u and v != a:
                    reached[n_reached] = v
                    n_reached += chances[v, 0] == 0
                    chances[v, 0] += forth / (end - start)
                    chances[v, 1] += back * (chance_back[k] if rule[2] >= 0 else 1.0)
            if n_paths > most_paths:
                return n_reached, n_paths
    return n_reached, n_paths


@kernel
def judge_rules(
    steps: TypedSteps,
    rules: np.ndarray,
    own_type: int,
    sources: np.ndarray,
    most_paths: int,
    scratch: RuleScratch,
    marked_by: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Count for each rule: sources tried, paths, pairs reached, and the edges among those.

    A rule is tried on one source after another, until it has had `most_paths`.
    """
    for u in sources:
        row = u * steps.n_types + own_type
        for entry in range(steps.first[row], steps.first[row + 1]):
            marked_by[steps.neighbour[entry]] = u
        for r in range(len(rules)):
            if counts[r, 1] > most_paths:
                continue
            n_reached, n_paths = _follow(steps, rules[r], u, most_paths, scratch, None)
            counts[r, 0] += 1
            counts[r, 1] += n_paths
            counts[r, 2] += n_reached
            for v in scratch.reached[:n_reached]:
                counts[r, 3] += marked_by[v] == u
                scratch.chances[v, 0] = 0.0
                scratch.chances[v, 1] = 0.0


@kernel
def apply_rules(
    steps: TypedSteps,
    rules: np.ndarray,
    confidence: np.ndarray,
    most_paths: int,
    source: np.ndarray,
    target: np.ndarray,
    scratch: RuleScratch,
    place: np.ndarray,
    out: np.ndarray,
) -> None:
    """Set, for pairs that come by source: the highest and the summed confidence of their rules,
    the chances forth and back times the confidence, and the surest rule's number plus 1.

    `place` is -1 for every node, and rules come in falling order of confidence.
    """
    begin = 0
    while begin < len(source):
        u = source[begin]
        end = begin
        while end < len(source) and source[end] == u:
            place[target[end]] = end
            end += 1
        for r in range(len(rules)):
            n_reached, _ = _follow(steps, rules[r], u, most_paths, scratch, place)
            for v in scratch.reached[:n_reached]:
                pair = place[v]
                if out[pair, 4] == 0:
                    out[pair, 0] = confidence[r]
                    out[pair, 4] = r + 1
                out[pair, 1] += confidence[r]
                out[pair, 2] += confidence[r] * scratch.chances[v, 0]
                out[pair, 3] += confidence[r] * scratch.chances[v, 1]
                scratch.chances[v, 0] = 0.0
                scratch.chances[v, 1] = 0.0
        for pair in range(begin, end):  # a pair that is asked for twice got only one answer
            for column in range(out.shape[1]):
                out[pair, column] = out[place[target[pair]], column]
        for pair in range(begin, end):
            place[target[pair]] = -1
        begin = end
