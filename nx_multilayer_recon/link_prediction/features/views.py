"""A layer's graphs, without a recipe."""

from .context import LayerContext
from .network import NetworkView
from .recipe import Constants, Recipe


def LayerViews(network: NetworkView, layer: int, smoothing: float) -> LayerContext:
    return LayerContext(network, layer, Recipe((), constants=Constants(smoothing=smoothing)))
