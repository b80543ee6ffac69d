"""NNTuck: the non-negative Tucker model of a multilayer network, and the choice of its size."""

from .fit import fit_nntuck, nntuck_link_prediction
from .result import NNTuckFit
from .selection import CrossValidation, ModelSelection, cross_validate_nntuck, select_nntuck

__all__ = [
    "CrossValidation",
    "ModelSelection",
    "NNTuckFit",
    "cross_validate_nntuck",
    "fit_nntuck",
    "nntuck_link_prediction",
    "select_nntuck",
]
