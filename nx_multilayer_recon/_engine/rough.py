"""Quick fits, for tests that need communities but not the best ones."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from .._data.tensor import Tensor
from .model import Model
from .problem import Prepared
from .solver import FitOptions, Solution, run_em
from .spectral import spectral_embedding, spectral_start

_N_ROUGH_STEPS = 10  # more would mostly fit the noise


def rough_fits(
    tensor: Tensor, ladder: Sequence[int], seed: int, n_steps: int = _N_ROUGH_STEPS
) -> Iterator[Solution]:
    """Yield an independent fit for each K: a few steps from the spectral start."""
    prepared = Prepared.of(tensor, Model(max(ladder)))
    options = FitOptions(1, n_steps, 1e-9)
    embedding = spectral_embedding(prepared.observed, max(ladder), seed)
    for K in ladder:
        at_K = replace(prepared, model=Model(K))
        yield run_em((at_K, options), spectral_start(at_K, embedding, seed))
