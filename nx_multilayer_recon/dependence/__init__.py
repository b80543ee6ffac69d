"""Do the layers differ, which belong together, and which should be kept?"""

from .groups.find import LayerGroups, group_layers
from .groups.keep import LayersToKeep, layers_to_keep
from .patterns.counting import layer_dependence
from .patterns.pairwise import LayerComparison, compare_layers
from .patterns.result import DependenceTest
from .patterns.single import layer_dependence_test
from .patterns.verdict import DependenceVerdict
from .regression.regress import regress_layer
from .regression.result import LayerRegression
from .ties.shared import SharedTies, shared_ties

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
