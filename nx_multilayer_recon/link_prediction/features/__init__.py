"""What is known about a pair of nodes: a module for each family of features."""

from .families import Features, by_reason
from .family import Feature, LayerContext
from .network import NetworkView
from .recipes import Constants, Recipe

__all__ = ["Constants", "Feature", "Features", "LayerContext", "NetworkView", "Recipe", "by_reason"]
