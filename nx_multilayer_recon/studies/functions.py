"""The public functions that take a Study as well as one network.

The functions of the lower folders know only one network. Here each is joined with its form for a
Study, and the package exports the result.
"""

import inspect
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, TypeVar, cast

from .. import dependence, measures, similarity
from .._utils.checks import proportion
from ..study import Study
from .choices import pooled_groups, pooled_layers_to_keep
from .estimates import pooled_description, pooled_similarity
from .nodes import dicts_by_network, joined_tables
from .pooling import LEVEL
from .regression import pooled_regression
from .ties import pooled_shared_ties
from .verdict import pooled_verdict

Function = TypeVar("Function", bound=Callable[..., Any])

_ON_LEVEL = "level : float\n    For a Study: that of the intervals over its networks."


def _for_study_too(
    function: Function,
    of_study: Callable[[Study, dict[str, Any]], Any],
    *,
    adds_level: bool = False,
) -> Function:
    """Return `function`, except that a Study goes to `of_study` with the other arguments by name.

    A function that has no intervals for one network gains the keyword `level` by `adds_level`.
    """
    signature = inspect.signature(function)

    @wraps(function)
    def either(*arguments: Any, **keywords: Any) -> Any:
        added = {"level": proportion("level", keywords.pop("level", LEVEL))} if adds_level else {}
        if not isinstance(arguments[0] if arguments else keywords.get("M"), Study):
            return function(*arguments, **keywords)
        bound = signature.bind(*arguments, **keywords)
        bound.apply_defaults()
        study = bound.arguments.pop("M")
        return of_study(study, bound.arguments | added)

    either.__module__ = __name__  # where pickle looks for it
    if adds_level:
        level = inspect.Parameter(
            "level", inspect.Parameter.KEYWORD_ONLY, default=LEVEL, annotation=float
        )
        parameters = [*signature.parameters.values(), level]
        vars(either)["__signature__"] = signature.replace(parameters=parameters)
        text = inspect.getdoc(function) or ""
        either.__doc__ = text.replace("\n\nReturns\n", f"\n{_ON_LEVEL}\n\nReturns\n", 1)
    return cast(Function, either)


describe_layers = _for_study_too(measures.describe_layers, pooled_description, adds_level=True)
layer_similarity = _for_study_too(similarity.layer_similarity, pooled_similarity, adds_level=True)
group_layers = _for_study_too(dependence.group_layers, pooled_groups, adds_level=True)
layers_to_keep = _for_study_too(dependence.layers_to_keep, pooled_layers_to_keep, adds_level=True)
shared_ties = _for_study_too(dependence.shared_ties, pooled_shared_ties)
regress_layer = _for_study_too(dependence.regress_layer, pooled_regression)
layer_dependence = _for_study_too(dependence.layer_dependence, pooled_verdict)

layer_degrees = _for_study_too(
    measures.layer_degrees, partial(joined_tables, measures.layer_degrees)
)
layer_relevance = _for_study_too(
    measures.layer_relevance, partial(joined_tables, measures.layer_relevance)
)
participation_coefficient = _for_study_too(
    measures.participation_coefficient,
    partial(dicts_by_network, measures.participation_coefficient),
)
multiplex_pagerank = _for_study_too(
    measures.multiplex_pagerank, partial(dicts_by_network, measures.multiplex_pagerank)
)
