"""Spreading a walk from one node at a time, over only the nodes that it reaches."""

import numpy as np

from .jit import helper, inlined, kernel
from .layout import Steps, WalkScratch


@kernel
def spread_to_targets(
    steps: Steps, scratch: WalkScratch, source: np.ndarray, target: np.ndarray, out: np.ndarray
) -> None:
    """Set ``out[pair, k]`` to the mass at the target after k + 1 steps. Pairs come by source."""
    first, end, last = 0, 0, len(steps.graph) % 2
    while first < len(source):
        while end < len(source) and source[end] == source[first]:
            end += 1
        n = _walk(source[first], steps, scratch, target[first:end], out[first:end])
        for i in scratch.reached[last, :n]:
            scratch.mass[last, i] = 0.0
        first = end


@kernel
def spread_to_all(
    steps: Steps, scratch: WalkScratch, sources: np.ndarray, bar: float, out: np.ndarray
) -> tuple[int, int]:
    """List (source, node, mass) above `bar` after the last step, while `out` surely has room.

    Return how many sources were done, and how many rows were written.
    """
    last, n_rows = len(steps.graph) % 2, 0
    mass, reached = scratch.mass[last], scratch.reached[last]
    for number, u in enumerate(sources):
        if n_rows + len(mass) > len(out):
            return number, n_rows
        for i in reached[: _walk(u, steps, scratch, sources[:0], out[:0])]:
            out[n_rows, 0], out[n_rows, 1], out[n_rows, 2] = u, i, mass[i]
            n_rows += mass[i] > bar
            mass[i] = 0.0
    return len(sources), n_rows


@helper
def _walk(u: int, steps: Steps, scratch: WalkScratch, targets: np.ndarray, out: np.ndarray) -> int:
    """Note the mass at the targets after each step. Return how many nodes the last one reaches."""
    (mass, reached), n, faintest = scratch, 1, 0.0
    reached[0, 0], mass[0, u] = u, 1.0
    for k in range(len(steps.graph)):
        now, then = k % 2, (k + 1) % 2
        n = _step(steps, k, faintest, mass[now], reached[now, :n], mass[then], reached[then])
        if k == 0:  # each edge of the source may spend `reach` multiplications a step
            for i in reached[then, :n]:
                faintest += mass[then, i] / (n * steps.reach)
        for pair in range(len(targets)):
            out[pair, k] = mass[then, targets[pair]]
    return n


@inlined
def _step(
    steps: Steps,
    k: int,
    faintest: float,
    mass: np.ndarray,
    reached: np.ndarray,
    new_mass: np.ndarray,
    newly_reached: np.ndarray,
) -> int:
    """Move all mass that is not too faint for its node's degree. Return how many nodes it meets."""
    (first, column, weight), scale, n = steps.graphs[steps.graph[k]], steps.scale[steps.graph[k]], 0
    for i in reached:
        value, mass[i] = mass[i], 0.0
        if value >= faintest * (first[i + 1] - first[i]):
            value *= scale[i] if k else 1.0
            for entry in range(first[i], first[i + 1]):
                j, moved = column[entry], value * weight[entry]
                newly_reached[n] = j
                n += new_mass[j] == 0 and moved > 0
                new_mass[j] += moved
    return n
