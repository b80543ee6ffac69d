"""The verdicts of a study's networks, in one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._utils.display import HasTable, Table, counted, in_words, printable
from ..dependence import DependenceVerdict, layer_dependence
from ..dependence.patterns.aspects import ACTIVITY, DENSITY, PATTERNS, WEIGHTS
from ..study import Study
from .mapping import Forest, OfStudy, ask_each, of_study
from .pooling import pooled_mean, pooled_median, pooled_share, within

_ASPECTS = DENSITY, WEIGHTS, ACTIVITY, PATTERNS


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StudyVerdict(OfStudy, HasTable):
    """The result of `layer_dependence` for a Study: the verdict of its median network.

    Each network has communities of its own, so patterns are counted within each.

    Attributes
    ----------
    model : {"redundant", "dependent", "independent"}
    n_layer_groups : int or None
    n_agreeing : int
        The networks with that very verdict.
    effect : float
        The mean of the networks' `DependenceVerdict.effect`.
    differences : tuple of str
        The aspects that differ in most networks.
    table : Table
        The median number of patterns, with 0 for "redundant"; the mean effect; and the share of the
        networks in which each aspect differs. Each has an interval over the networks.
    by_network, failed : dict
        Each network's own verdict, and the cause for each that gave none.
    """

    model: str
    n_layer_groups: int | None
    n_agreeing: int
    effect: float
    differences: tuple[str, ...]
    _rows: list[tuple[Any, ...]]

    @property
    def table(self) -> Table:
        return Table(
            ("measure", "estimate", "low", "high", "agree"), self._rows, str(self), index=1
        )

    def __str__(self) -> str:
        n_patterns = self._rows[0][1]
        finding = f"the layers need at least {counted(round(n_patterns), 'pattern')} of links"
        if self.model == "redundant":
            finding = "there is no evidence that the layers differ"
        sentences = [
            f'In the median network, {finding}: NNTuck calls such layers "{self.model}". '
            f"{self.n_agreeing:,} of {counted(len(self.by_network), 'network')} gave just "
            "that verdict."
        ]
        if self.differences:
            sentences.append(f"In most networks the layers differ in {in_words(self.differences)}.")
        return printable(" ".join([*sentences, self._basis]))

    def __repr__(self) -> str:
        return (
            f"<StudyVerdict: at least {self.model} in the median of "
            f"{counted(len(self.by_network), 'network')}>"
        )


def pooled_verdict(study: Study, options: dict[str, Any]) -> StudyVerdict:
    answers = ask_each(study, layer_dependence, options)
    verdicts: list[DependenceVerdict] = answers.results
    level = 1 - options["alpha"]
    counts = np.array(
        [0 if verdict.model == "redundant" else len(verdict.patterns) for verdict in verdicts],
        float,
    )
    median = pooled_median(counts, level)
    typical = verdicts[int(np.argmax(counts == median.estimate))]
    n_agreeing = int(np.count_nonzero(counts == median.estimate))
    effect = within(pooled_mean(np.array([[verdict.effect] for verdict in verdicts]), level), 0, 1)
    named = pooled_share(
        np.array(
            [[aspect in verdict.differences for aspect in _ASPECTS] for verdict in verdicts], float
        ),
        level,
    )

    def row(name: str, pooled: Any, at: int, n: int | None) -> tuple[Any, ...]:
        return name, *(float(x[at]) for x in (pooled.estimate, pooled.low, pooled.high)), n

    rows = [row("patterns", median, 0, n_agreeing), row("effect", effect, 0, None)]
    rows += [
        row(f"differ in {aspect}", named, at, int(named.n_agreeing(0.5001)[at]))
        for at, aspect in enumerate(_ASPECTS)
    ]
    forest = Forest(
        "What differs between the layers?", "share of the networks", list(_ASPECTS), named, 0.5
    )
    return StudyVerdict(
        model=typical.model,
        n_layer_groups=typical.n_layer_groups,
        n_agreeing=n_agreeing,
        effect=float(effect.estimate[0]),
        differences=tuple(
            aspect for aspect, share in zip(_ASPECTS, named.estimate, strict=True) if share > 0.5
        ),
        _rows=rows,
        **of_study(answers, forest),
    )
