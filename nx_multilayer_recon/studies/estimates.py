"""Pooled answers that are means: the description of each layer, and their similarities."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._utils.display import Table, printable
from .._utils.seeds import Seed, steady_seed
from ..measures import describe_layers
from ..similarity import LayerSimilarity, layer_similarity
from ..study import Study
from .mapping import Forest, OfStudy, ask_each
from .pooling import Pooled, known_mean, pooled_mean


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
    level = options.pop("level")
    answers = ask_each(study, describe_layers, options)
    first = answers.results[0]
    measures = list(first.columns[2:])
    values = np.array([[row[2:] for row in table.rows] for table in answers.results], float)
    # A layer that was observed and has no edge is the sparsest of all, and must count as such.
    is_empty = values[:, :, measures.index("edges")] == 0
    for measure in ("mean degree", "density"):
        values[is_empty, measures.index(measure)] = 0
    values[~answers.has_layer] = np.nan
    pooled = pooled_mean(values, level).within(0)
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
    found = answers.pooled(
        StudyDescription,
        forest,
        Table(columns, rows, index=1),
        intervals=Table(("layer", "measure", "mean", "low", "high"), intervals, index=2),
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
        """Return the mean of the networks' `LayerSimilarity.chance`.

        Parameters
        ----------
        n_repeats : int
            How often the nodes of each network are relabelled.
        seed : int, Generator or RandomState, optional
            Chooses the random draws. No seed means 0.

        Returns
        -------
        LayerSimilarity
            Its `spread` is that of the mean, over the networks that have the two layers.
        """
        root = steady_seed(seed)
        own = [found.chance(n_repeats, seed=root) for found in self.by_network.values()]
        # A network adds nothing about two layers of which it lacks one.
        is_unknown = np.isnan([found.matrix for found in self.by_network.values()])
        matrices = np.where(is_unknown, np.nan, [found.matrix for found in own])
        spreads = np.where(is_unknown, np.nan, np.array([found.spread for found in own]))
        variance = known_mean(spreads**2) / np.maximum(np.count_nonzero(~is_unknown, axis=0), 1)
        return replace(own[0], matrix=known_mean(matrices), spread=np.sqrt(variance))

    def _summary(self) -> Table:
        return replace(
            self.table, caption=printable(f"Layer similarity ({self.method}). {self._basis}")
        )


def pooled_similarity(study: Study, options: dict[str, Any]) -> StudySimilarity:
    level = options.pop("level")
    answers = ask_each(study, layer_similarity, options, takes_tensor=options["feature"] is None)
    first = answers.results[0]
    matrices = pooled_mean(np.array([found.matrix for found in answers.results]), level)
    is_pair = ~np.eye(len(study.layers), dtype=bool)
    a, b = np.nonzero(is_pair if first.method == "coverage" else np.triu(is_pair))
    order = np.argsort(-matrices.estimate[a, b], kind="stable")
    pairs = matrices[a[order], b[order]].within(-1 if first.method == "degree" else 0, 1)
    names = [(study.layers[i], study.layers[j]) for i, j in zip(a[order], b[order], strict=True)]
    figures = (x.tolist() for x in (pairs.estimate, pairs.low, pairs.high, _n_on_same_side(pairs)))
    rows = [(*pair, *own) for pair, *own in zip(names, *figures, strict=True)]
    table = Table(("layer", "other", "similarity", "low", "high", "agree"), rows, index=2)
    forest = Forest(
        "Which layers are alike?", first.method, [f"{x} - {y}" for x, y in names], pairs
    )
    mean = replace(first, matrix=matrices.estimate)
    return answers.pooled(StudySimilarity, forest, mean, table=table)


def _n_on_same_side(pooled: Pooled) -> np.ndarray:
    """Count the networks in which a quantity is on the same side of the median quantity."""

    def median(values: np.ndarray) -> float:
        known = values[~np.isnan(values)]
        return float(np.median(known)) if len(known) else np.nan

    own_medians = np.array([median(values) for values in pooled.by_network])
    return pooled.n_agreeing(median(pooled.estimate), own_medians[:, None])


def _or_none(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
