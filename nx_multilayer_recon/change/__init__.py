"""What changed, and where: between one slice and the next, or between two groups of layers."""

from .contrast import LayerContrast, contrast_layers
from .turnover import layer_turnover

__all__ = ["LayerContrast", "contrast_layers", "layer_turnover"]
