"""Every margin and factor of the verdict, and the limits on its effort."""

from dataclasses import dataclass

from ..._data.tensor import Tensor


@dataclass(frozen=True)
class Margins:
    """These bear on what the verdict claims. ``python -m benchmarks.margins`` removes each."""

    closure: float = 3.0  # common neighbours, at which a pair weighs a quarter
    crowding: float = 2.0  # scales the allowance of the cross-fitted test for few clumps
    too_even: float = -2.5  # standard deviations of density: the sizes were then fixed by design
    softening: float = 0.1  # of each node goes to all communities, or stray edges would decide
    enough: float = 0.9  # of the best held-out gain: further patterns then matter little


MARGINS = Margins()


@dataclass(frozen=True)
class Splitting:
    """These decide the power of the test and the time that it takes."""

    most_splits: int = 6
    budget: int = 1_000_000  # edges times splits: a large network needs fewer
    thin: int = 12  # edges per node, over all layers: half of fewer would not show the communities
    n_directions: int = 16  # more layers than this are combined into so many

    def n_splits(self, tensor: Tensor) -> int:
        return min(self.most_splits, max(1, self.budget // len(tensor.counts)))

    def n_folds(self, tensor: Tensor) -> int:
        return 4 if len(tensor.counts) < self.thin * tensor.n_nodes else 2


SPLITTING = Splitting()


@dataclass(frozen=True)
class Stopping:
    """These decide the time that a test takes. None of them bears on its level."""

    n_exceeding: int = 10  # permutations above the data, after which the null plainly stands
    n_pilot: int = 20  # further permutations, which give the refitted statistics their scale
    ceiling: float = 8.0  # for those statistics: a direct one above it then needs no refits


STOPPING = Stopping()


@dataclass(frozen=True)
class Sampling:
    most_refitted: int = 3000  # entries; a larger network is fitted once, on pairs that stay put
    most_permuted: int = 30_000


SAMPLING = Sampling()


@dataclass(frozen=True)
class Budget:
    """For the fits that come with a resampling test. No p-value rests on them."""

    entry_starts: int = 5000  # random starts times entries, besides the spectral start
    entry_steps: int = 300_000
    least_steps: int = 8


BUDGET = Budget()
