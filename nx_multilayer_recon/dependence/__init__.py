"""Do the layers differ, which belong together, and which should be kept?"""

from .groups import LayerGroups, group_layers
from .keep import LayersToKeep, layers_to_keep
from .pairwise import LayerComparison, compare_layers
from .regression import LayerRegression, regress_layer
from .result import DependenceTest
from .shared import SharedTies, shared_ties
from .single import layer_dependence_test
from .verdict import DependenceVerdict, layer_dependence

__all__ = [
    "DependenceTest",
    "DependenceVerdict",
    "LayerComparison",
    "LayerGroups",
    "LayerRegression",
    "LayersToKeep",
    "SharedTies",
    "compare_layers",
    "group_layers",
    "layer_dependence",
    "layer_dependence_test",
    "layers_to_keep",
    "regress_layer",
    "shared_ties",
]
