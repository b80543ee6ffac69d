"""How strong is a link? Weights with intervals, and flows from totals."""

from .fit import fit_weight_model, predict_weights
from .flows import reconstruct_flows
from .model import WeightModel, load_weight_model

__all__ = [
    "WeightModel",
    "fit_weight_model",
    "load_weight_model",
    "predict_weights",
    "reconstruct_flows",
]
