"""Are the layers redundant, dependent or independent?"""

from .result import DependenceTest
from .single import layer_dependence_test
from .verdict import DependenceVerdict, layer_dependence

__all__ = ["DependenceTest", "DependenceVerdict", "layer_dependence", "layer_dependence_test"]
