"""Pooled answers that are numbers: descriptions, similarities, shared ties and coefficients."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._utils.arrays import divided
from .._utils.display import Table, printable
from .._utils.seeds import Seed, steady_seed
from ..dependence import LayerRegression, SharedTies, regress_layer, shared_ties
from ..dependence.ties.shared import adjusted_pvalues
from ..exceptions import InputError
from ..measures import describe_layers
from ..similarity import LayerSimilarity, layer_similarity
from ..study import Study
from .mapping import Forest, OfStudy, ask_each, of_study
from .pooling import Pooled, pooled_mean, pooled_ratio, within

_SMALLEST_P = 1e-300


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StudyDescription(OfStudy, Table):
    """The result of `describe_layers` for a Study: a Table of means over the networks.

    "low" and "high" bound the mean degree. "agree" counts the networks in which the layer lies on
    the same side of the median layer in that respect, out of the "networks" that have it.

    Attributes
    ----------
    intervals : Table
        The mean and its interval, for every layer and measure.
    by_network, failed : dict
        Each network's own table, and the cause for each that gave none.
    """

    intervals: Table

    @property
    def table(self) -> Table:
        """The table itself, as other results have one."""
        return self


def pooled_description(study: Study, options: dict[str, Any]) -> StudyDescription:
    answers = ask_each(study, describe_layers, options)
    first = answers.results[0]
    measures = list(first.columns[2:])
    values = np.array([[row[2:] for row in table.rows] for table in answers.results], float)
    # A layer that was observed and has no edge is the sparsest of all, and must count as such.
    is_empty = values[:, :, measures.index("edges")] == 0
    for measure in ("mean degree", "density"):
        values[is_empty, measures.index(measure)] = 0
    values[~answers.has_layer] = np.nan
    pooled = within(pooled_mean(values), 0)
    degree = pooled[:, measures.index("mean degree")]
    columns = *first.columns, "low", "high", "agree", "networks"
    further = zip(
        degree.low, degree.high, _n_on_same_side(degree), answers.has_layer.sum(axis=0), strict=True
    )
    rows = [
        (*own[:2], *map(_or_none, (*means, low, high)), int(n_agreeing), int(n))
        for own, means, (low, high, n_agreeing, n) in zip(
            first.rows, pooled.estimate, further, strict=True
        )
    ]
    intervals = [
        (layer, measure, *(_or_none(x[k, m]) for x in (pooled.estimate, pooled.low, pooled.high)))
        for k, layer in enumerate(study.layers)
        for m, measure in enumerate(measures)
    ]
    forest = Forest("How dense is each layer?", "mean degree", list(map(str, study.layers)), degree)
    found = StudyDescription(
        columns,
        rows,
        index=1,
        intervals=Table(("layer", "measure", "mean", "low", "high"), intervals, index=2),
        **of_study(answers, forest),
    )
    caption = f"{found._basis} The interval is that of the mean degree."
    if any(name in tensor.sides for tensor in answers.tensors for name in study.layers):
        caption += " In two-mode layers, only pairs across the sides count."
    return replace(found, caption=printable(caption))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StudySimilarity(OfStudy, LayerSimilarity):
    """The result of `layer_similarity` for a Study. Its `matrix` is the mean over the networks.

    Attributes
    ----------
    table : Table
        Each two layers, the most similar first, with an interval. "agree" counts the networks in
        which they lie on the same side of the median pair.
    by_network, failed : dict
        Each network's own result, and the cause for each that gave none.
    """

    table: Table

    def chance(self, n_repeats: int = 10, *, seed: Seed = None) -> LayerSimilarity:
        """Return the mean of the networks' `LayerSimilarity.chance`."""
        root = steady_seed(seed)
        own = [found.chance(n_repeats, seed=root) for found in self.by_network.values()]
        variance = pooled_mean(np.array([found.spread for found in own]) ** 2).estimate / len(own)
        matrix = pooled_mean(np.array([found.matrix for found in own])).estimate
        return replace(own[0], matrix=matrix, spread=np.sqrt(variance))

    def _summary(self) -> Table:
        return replace(
            self.table, caption=printable(f"Layer similarity ({self.method}). {self._basis}")
        )


def pooled_similarity(study: Study, options: dict[str, Any]) -> StudySimilarity:
    answers = ask_each(study, layer_similarity, options, takes_tensor=options["feature"] is None)
    first = answers.results[0]
    matrices = pooled_mean(np.array([found.matrix for found in answers.results]))
    is_pair = ~np.eye(len(study.layers), dtype=bool)
    a, b = np.nonzero(is_pair if first.method == "coverage" else np.triu(is_pair))
    order = np.argsort(-matrices.estimate[a, b], kind="stable")
    pairs = within(matrices[a[order], b[order]], -1 if first.method == "degree" else 0, 1)
    names = [(study.layers[i], study.layers[j]) for i, j in zip(a[order], b[order], strict=True)]
    figures = (x.tolist() for x in (pairs.estimate, pairs.low, pairs.high, _n_on_same_side(pairs)))
    rows = [(*pair, *own) for pair, *own in zip(names, *figures, strict=True)]
    table = Table(("layer", "other", "similarity", "low", "high", "agree"), rows, index=2)
    forest = Forest(
        "Which layers are alike?", first.method, [f"{x} - {y}" for x, y in names], pairs
    )
    return StudySimilarity(
        **vars(first) | {"matrix": matrices.estimate}, table=table, **of_study(answers, forest)
    )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StudySharedTies(OfStudy, SharedTies):
    """The result of `shared_ties` for a Study, with the counts summed over the networks.

    The p-values combine the networks' own by Fisher's method, so they test whether two layers share
    ties in any network. In `table`, "low" and "high" bound the ratio, and "agree" counts the
    networks whose own ratio lies on the same side of 1.

    Attributes
    ----------
    by_network, failed : dict
        Each network's own result, and the cause for each that gave none.
    """

    _ratios: Pooled  # 2 x L x L

    @cached_property
    def table(self) -> Table:
        """The table of `SharedTies`, with the interval over networks."""
        plain = super().table
        ratios = self._ratios[self._order]
        further = zip(
            ratios.low.tolist(), ratios.high.tolist(), ratios.n_agreeing(1).tolist(), strict=True
        )
        rows = [(*row, *own) for row, own in zip(plain.rows, further, strict=True)]
        return replace(plain, columns=(*plain.columns, "low", "high", "agree"), rows=rows)

    @property
    def summary(self) -> str:
        """The finding, in a few sentences."""
        return f"{super().summary} {printable(self._basis)}"


def pooled_shared_ties(study: Study, options: dict[str, Any]) -> StudySharedTies:
    from scipy.special import chdtrc

    answers = ask_each(study, shared_ties, options)
    results = answers.results
    first = results[0]
    has_both = answers.has_both[:, None]
    observed = np.array([found._observed for found in results]) * has_both
    expected = np.nan_to_num([found._expected for found in results]) * has_both
    is_tested = np.any([found._is_tested for found in results], axis=0)

    # Fisher's method, over the networks in which the two layers could have overlapped.
    is_informative = expected > 0
    logs = (
        np.log(np.maximum([found._unadjusted for found in results], _SMALLEST_P)) * is_informative
    )
    n = is_informative.sum(axis=0)
    combined = np.where(n > 0, chdtrc(2 * np.maximum(n, 1), -2 * logs.sum(axis=0)), 1)
    total_expected = expected.sum(axis=0)
    np.fill_diagonal(total_expected[0], np.nan)
    ratios = pooled_ratio(1.0 * observed, expected, 1 - first.alpha, is_logarithmic=True)
    everywhere = [
        row for row in first.derived.rows if all(row in found.derived.rows for found in results)
    ]
    pooled = replace(
        first,
        derived=replace(first.derived, rows=everywhere),
        _observed=observed.sum(axis=0),
        _expected=total_expected,
        _unadjusted=combined,
        _pvalues=adjusted_pvalues(combined, is_tested),
        _is_tested=is_tested,
    )
    fields = dict(vars(pooled))
    labels = [
        f"{row['layer']} - {row['other']}" + (" reversed" if row["reversed"] else "")
        for row in pooled.table
    ]
    forest = Forest(
        "Which layers share their ties?",
        "shared ties over those expected",
        labels,
        ratios[pooled._order],
        1.0,
        True,
    )
    return StudySharedTies(**fields, _ratios=ratios, **of_study(answers, forest))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StudyRegression(OfStudy, LayerRegression):
    """The result of `regress_layer` for a Study: the mean of the networks' coefficients.

    Each p-value and interval is from a t-test over the networks. In `table`, "agree" counts those
    whose own coefficient has the same sign.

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
        caption = printable(
            f"Layer {self.layer}: mean R-squared {self.r_squared:.3f}. {self._basis}"
        )
        return Table((*plain.columns, "agree"), rows, caption, index=1)


def pooled_regression(study: Study, options: dict[str, Any]) -> StudyRegression:
    from scipy.special import stdtr

    answers = ask_each(study, regress_layer, options, takes_tensor=False)
    left_out = {layer for found in answers.results for layer in found.left_out}
    if any(set(found.left_out) != left_out for found in answers.results):
        # A coefficient depends on the other terms, so all networks must have the same ones.
        explained = answers.results[0].layer
        on = [layer for layer in study.layers if layer != explained and layer not in left_out]
        if not (on or answers.options["reverse"] or answers.options["same"]):
            raise InputError(
                "there is nothing to regress on: no other layer links the same kinds of node as "
                f"{explained!r} in every network"
            )
        options = options | answers.options | {"on": on}
        answers = ask_each(study, regress_layer, options, takes_tensor=False)
    results = answers.results
    first = results[0]
    terms = list(first.coefficients)
    values = np.array([[found.coefficients[term] for term in terms] for found in results])
    pooled = pooled_mean(values, 1 - first.alpha)
    pvalues = first.pvalues
    bounds = zip(pooled.low.tolist(), pooled.high.tolist(), strict=True)
    intervals = dict(zip(terms, bounds, strict=True))
    if len(results) == 1:
        intervals |= first.intervals
    if len(results) > 1:
        error = values.std(axis=0, ddof=1) / len(results) ** 0.5
        t = (
            divided(np.abs(pooled.estimate), error, np.inf)
            if pooled.estimate.any()
            else np.zeros(len(terms))
        )
        pvalues = dict(
            zip(
                terms,
                np.maximum(2 * stdtr(len(results) - 1, -t), _SMALLEST_P).tolist(),
                strict=True,
            )
        )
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
    return StudyRegression(**vars(regression), **of_study(answers, forest))


def _n_on_same_side(pooled: Pooled) -> np.ndarray:
    """Count the networks in which a quantity is on the same side of the median quantity."""

    def median(values: np.ndarray) -> float:
        known = values[~np.isnan(values)]
        return float(np.median(known)) if len(known) else np.nan

    own_medians = np.array([median(values) for values in pooled.by_network])
    return pooled.n_agreeing(median(pooled.estimate), own_medians[:, None])


def _or_none(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
