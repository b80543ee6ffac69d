"""MAP reconstruction of one layer from the others."""

from .reconstruct import map_link_prediction, reconstruct_layer
from .result import LayerReconstruction

__all__ = ["LayerReconstruction", "map_link_prediction", "reconstruct_layer"]
