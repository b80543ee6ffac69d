"""NNTuck: the non-negative Tucker model of a multilayer network."""

from .fit import fit_nntuck, nntuck_link_prediction
from .result import NNTuckFit

__all__ = ["NNTuckFit", "fit_nntuck", "nntuck_link_prediction"]
