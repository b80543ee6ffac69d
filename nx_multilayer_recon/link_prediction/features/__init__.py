"""What the link model knows about a pair of nodes: a module for each family of features."""

from .families import Features
from .family import Feature, Setting

__all__ = ["Feature", "Features", "Setting"]
