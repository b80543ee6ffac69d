"""The Poisson factorisation behind both models: MAP is its one-layer case with a diagonal core."""

from .communities import checked_n_communities, louvain_count, n_communities_for
from .masks import Folds, Mask
from .model import Factors, Model, core_size
from .sampling import sample_layers
from .solver import FitOptions, Solution, best_of, solve, solve_each, warn_if_unconverged

__all__ = [
    "Factors",
    "FitOptions",
    "Folds",
    "Mask",
    "Model",
    "Solution",
    "best_of",
    "checked_n_communities",
    "core_size",
    "louvain_count",
    "n_communities_for",
    "sample_layers",
    "solve",
    "solve_each",
    "warn_if_unconverged",
]
