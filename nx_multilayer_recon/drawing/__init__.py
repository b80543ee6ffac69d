"""Plots. Each draws on `ax` or on a new figure, returns the figure, and never shows it."""

from .curves import draw_model_selection, draw_null_distribution, draw_roc
from .heat_maps import draw_cores, draw_layer_membership, draw_similarity
from .layers import draw_layers

__all__ = [
    "draw_cores",
    "draw_layer_membership",
    "draw_layers",
    "draw_model_selection",
    "draw_null_distribution",
    "draw_roc",
    "draw_similarity",
]
