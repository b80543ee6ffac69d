"""Plots. Each draws on `ax` or on a new figure, returns the figure, and never shows it."""

from .choices import draw_coverage, draw_groups
from .communities import draw_communities
from .contrast import draw_contrast
from .curves import draw_model_selection, draw_null_distribution
from .estimates import draw_forest, draw_weights
from .heat_maps import draw_comparison, draw_cores, draw_layer_membership, draw_similarity
from .layers import draw_layers
from .links import draw_calibration, draw_explanation, draw_roc, draw_screen

__all__ = [
    "draw_calibration",
    "draw_communities",
    "draw_comparison",
    "draw_contrast",
    "draw_cores",
    "draw_coverage",
    "draw_explanation",
    "draw_forest",
    "draw_groups",
    "draw_layer_membership",
    "draw_layers",
    "draw_model_selection",
    "draw_null_distribution",
    "draw_roc",
    "draw_screen",
    "draw_similarity",
    "draw_weights",
]
