"""The answers about layers, pooled over the networks of a `Study`."""

from .choices import StudyGroups, StudyLayersToKeep
from .estimates import StudyDescription, StudySimilarity
from .functions import (
    describe_layers,
    group_layers,
    layer_degrees,
    layer_dependence,
    layer_relevance,
    layer_similarity,
    layers_to_keep,
    multiplex_pagerank,
    participation_coefficient,
    regress_layer,
    shared_ties,
)
from .regression import StudyRegression
from .ties import StudySharedTies
from .verdict import StudyVerdict

__all__ = [
    "StudyDescription",
    "StudyGroups",
    "StudyLayersToKeep",
    "StudyRegression",
    "StudySharedTies",
    "StudySimilarity",
    "StudyVerdict",
    "describe_layers",
    "group_layers",
    "layer_degrees",
    "layer_dependence",
    "layer_relevance",
    "layer_similarity",
    "layers_to_keep",
    "multiplex_pagerank",
    "participation_coefficient",
    "regress_layer",
    "shared_ties",
]
