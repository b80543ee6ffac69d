"""Seeds. Each task gets a plain int of its own, so no result depends on where or when it runs."""

from typing import TypeAlias

import numpy as np

from .checks import whole_number

Seed: TypeAlias = int | np.integer | np.random.Generator | np.random.RandomState | None


def root_seed(seed: Seed) -> int:
    """Turn any accepted seed into an int, without touching the global random state."""
    if seed is None:
        seed = np.random.default_rng()
    if isinstance(seed, np.random.Generator | np.random.RandomState):
        return int.from_bytes(seed.bytes(8), "little")
    return whole_number("seed", seed, least=0)


def child_seeds(seed: int, n: int) -> list[int]:
    """Return `n` independent seeds. The first ones are the same for any `n`."""
    children = np.random.SeedSequence(seed).spawn(n)
    return [int(child.generate_state(1, np.uint64)[0]) for child in children]
