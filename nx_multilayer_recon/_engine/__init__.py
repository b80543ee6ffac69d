"""The Poisson factorisation behind both models: MAP is its one-layer case with a diagonal core."""

from .communities import checked_n_communities, n_communities_for
from .imputation import imputed
from .louvain import louvain_count, louvain_membership
from .model import Factors, Model, core_size, held_out_likelihood, sample_layers
from .problem import ExposureTerm, on_nodes
from .solver import (
    FitOptions,
    Solution,
    best_of,
    best_starts,
    rough_fits,
    solve,
    solve_each,
    warn_if_unconverged,
)
from .spectral import Spectral

__all__ = [
    "ExposureTerm",
    "Factors",
    "FitOptions",
    "Model",
    "Solution",
    "Spectral",
    "best_of",
    "best_starts",
    "checked_n_communities",
    "core_size",
    "held_out_likelihood",
    "imputed",
    "louvain_count",
    "louvain_membership",
    "n_communities_for",
    "on_nodes",
    "rough_fits",
    "sample_layers",
    "solve",
    "solve_each",
    "warn_if_unconverged",
]
