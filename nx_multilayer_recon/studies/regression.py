"""The regressions of a study's networks, in one."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import networkx as nx
import numpy as np

from .._utils.display import Table, printable
from ..dependence import LayerRegression, regress_layer
from ..dependence.regression.fitting import SeparationError
from ..dependence.regression.terms import MeasurementError
from ..exceptions import InputError
from ..study import Study
from .mapping import Answers, Forest, OfStudy, ask_each
from .pooling import pooled_mean

_FURTHER_TERMS = "reverse", "same", "difference", "sender", "receiver"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StudyRegression(OfStudy, LayerRegression):
    """The result of `regress_layer` for a Study: the mean of the networks' coefficients.

    Each p-value and interval is from one t-test over the networks. In `table`, "agree" counts those
    whose own coefficient has the same sign. Logit and Poisson coefficients are corrected for their
    small bias before they are pooled, since that does not average out.

    Attributes
    ----------
    by_network, failed : dict
        Each network's own result, and the cause for each that gave none.
    """

    @property
    def table(self) -> Table:
        """A row for each term."""
        plain = super().table
        n_agreeing = self._forest.pooled.n_agreeing().tolist()
        rows = [(*row, n) for row, n in zip(plain.rows, n_agreeing, strict=True)]
        caption = printable(f"Layer {self.layer}: mean {self._fit_in_words}. {self._basis}")
        return Table((*plain.columns, "agree"), rows, caption, index=1)


def pooled_regression(study: Study, options: dict[str, Any]) -> StudyRegression:
    answers, left_out = _with_the_same_terms(study, options)
    results: list[LayerRegression] = answers.results
    first = results[0]
    terms = list(first.coefficients)
    values = np.array([[found.coefficients[term] for term in terms] for found in results])
    if len(results) > 1:
        values -= [found._biases for found in results]
    pooled = pooled_mean(values, first.level)

    bounds = zip(pooled.low.tolist(), pooled.high.tolist(), strict=True)
    intervals = dict(zip(terms, bounds, strict=True))
    pvalues = dict(zip(terms, pooled.pvalues.tolist(), strict=True))
    if len(results) == 1:  # then only the network's own pairs can tell the error
        intervals |= first.intervals
        pvalues = first.pvalues
    regression = replace(
        first,
        coefficients=dict(zip(terms, pooled.estimate.tolist(), strict=True)),
        pvalues=pvalues,
        intervals=intervals,
        r_squared=float(np.mean([found.r_squared for found in results])),
        n_pairs=sum(found.n_pairs for found in results),
        left_out=tuple(layer for layer in study.layers if layer in left_out),
    )
    forest = Forest(
        f"What predicts layer {first.layer}?", "coefficient", list(map(str, terms)), pooled, 0.0
    )
    return answers.pooled(StudyRegression, forest, regression)


def _with_the_same_terms(study: Study, options: dict[str, Any]) -> tuple[Answers, set[Any]]:
    """A coefficient depends on the other terms, so a layer is left out in all networks or none."""
    options = dict(options)
    covariates = options.pop("covariates")
    # Whether a network meets these errors depends on its data, so leaving it out would be a bias.
    ask = partial(
        ask_each,
        study,
        regress_layer,
        takes_tensor=False,
        own_options={name: {"covariates": _own(covariates, study, name)} for name in study},
        fatal=(SeparationError, MeasurementError),
    )
    answers = ask(options)
    left_out = {layer for found in answers.results for layer in found.left_out}
    if all(set(found.left_out) == left_out for found in answers.results):
        return answers, left_out
    explained = answers.results[0].layer
    on = [layer for layer in study.layers if layer != explained and layer not in left_out]
    if not (on or covariates or any(answers.options[kind] for kind in _FURTHER_TERMS)):
        raise InputError(
            "there is nothing to regress on: no other layer links the same kinds of node as "
            f"{explained!r} in every network"
        )
    return ask(options | answers.options | {"on": on}), left_out


def _own(covariates: Any, study: Study, network: Hashable) -> Any:
    """Return the covariates of one network. A dict has a value for each, and all share the rest."""
    if not isinstance(covariates, Mapping):
        return covariates  # which regress_layer judges
    own = {}
    for name, given in covariates.items():
        is_labelled = isinstance(given, nx.Graph) or hasattr(given, "columns")
        if isinstance(given, Mapping):
            if network not in given:
                raise InputError(f"the covariate {name!r} has no value for network {network!r}")
            given = given[network]
        elif not is_labelled and list(study[network].nodes) != list(study[next(iter(study))].nodes):
            raise InputError(
                f"the networks differ in their nodes or in the order of those, so one array cannot "
                f"be the covariate {name!r} of all; pass a dict with an array for each network"
            )
        own[name] = given
    return own
