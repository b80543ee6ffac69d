"""Seeds. Each task gets a plain int of its own, so no result depends on where or when it runs."""

import random
from typing import Any, TypeAlias

import numpy as np
from networkx.utils import PythonRandomInterface

from .checks import whole_number

Seed: TypeAlias = (
    int | np.integer | np.random.Generator | np.random.RandomState | random.Random | None
)


def root_seed(seed: Seed) -> int:
    """Turn any seed that NetworkX accepts into an int. None leaves the global state alone."""
    if seed is None:
        seed = np.random.default_rng()
    given: Any = seed
    if isinstance(given, np.random.Generator | np.random.RandomState) or given is np.random:
        return int.from_bytes(given.bytes(8), "little")
    if isinstance(given, random.Random) or given is random:
        return given.getrandbits(64)
    if isinstance(given, PythonRandomInterface):  # as NetworkX wraps a generator of NumPy
        return int(given.randrange(2**62))
    return whole_number("seed", seed, least=0)


def steady_seed(seed: Seed) -> int:
    """For answers that must agree between calls, such as fingerprints: no seed means 0."""
    return 0 if seed is None else root_seed(seed)


def child_seeds(seed: int, n: int) -> list[int]:
    """Return `n` independent seeds. The first ones are the same for any `n`."""
    children = np.random.SeedSequence(seed).spawn(n)
    return [int(child.generate_state(1, np.uint64)[0]) for child in children]
