"""The answers about layers, pooled over the networks of a `Study`."""

from ..study import POOLED
from .choices import StudyGroups, StudyLayersToKeep, pooled_groups, pooled_layers_to_keep
from .estimates import (
    StudyDescription,
    StudyRegression,
    StudySharedTies,
    StudySimilarity,
    pooled_description,
    pooled_regression,
    pooled_shared_ties,
    pooled_similarity,
)
from .verdict import StudyVerdict, pooled_verdict

POOLED.update(
    describe_layers=pooled_description,
    layer_similarity=pooled_similarity,
    shared_ties=pooled_shared_ties,
    regress_layer=pooled_regression,
    group_layers=pooled_groups,
    layers_to_keep=pooled_layers_to_keep,
    layer_dependence=pooled_verdict,
)

__all__ = [
    "StudyDescription",
    "StudyGroups",
    "StudyLayersToKeep",
    "StudyRegression",
    "StudySharedTies",
    "StudySimilarity",
    "StudyVerdict",
]
