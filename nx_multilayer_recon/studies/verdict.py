"""The verdicts of a study's networks, in one."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from .._utils.display import HasTable, Table, counted, in_words, printable
from ..dependence import DependenceVerdict, layer_dependence
from ..dependence.patterns.aspects import ACTIVITY, DENSITY, PATTERNS, WEIGHTS
from ..study import Study
from .mapping import Forest, OfStudy, ask_each
from .pooling import lower_median, pooled_mean, pooled_share

_ASPECTS = DENSITY, WEIGHTS, ACTIVITY, PATTERNS


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StudyVerdict(OfStudy, HasTable):
    """The result of `layer_dependence` for a Study. Printing it counts each verdict's networks.

    Each network has communities of its own, so patterns are counted within each.

    Attributes
    ----------
    model : {"redundant", "dependent", "independent"}
    n_layer_groups : int or None
        Both are those of the median network, so more than half need at least as many patterns.
    n_agreeing : int
        The networks with that very verdict.
    effect : float
        The mean of the networks' `DependenceVerdict.effect`.
    differences : tuple of str
        The aspects that differ in more than half of the networks.
    table : Table
        The median number of patterns, with 0 for "redundant"; the mean effect; the share of the
        networks in which each aspect differs; and the share that gave each verdict. Each has an
        interval over the networks.
    by_network, failed : dict
        Each network's own verdict, and the cause for each that gave none.
    """

    model: str
    n_layer_groups: int | None
    n_agreeing: int
    effect: float
    differences: tuple[str, ...]
    _table: Table

    @property
    def table(self) -> Table:
        """A row for each measure."""
        return replace(self._table, caption=str(self))

    def __str__(self) -> str:
        verdicts = list(self.by_network.values())
        networks = counted(len(verdicts), "network")
        split = Counter((_n_patterns(verdict), verdict.model) for verdict in verdicts)
        findings = [
            f'in {n:,} of {networks}, {_finding(n_patterns)} ("{model}")'
            for (n_patterns, model), n in sorted(split.items(), key=lambda x: (-x[1], x[0]))
        ]
        opening = "The verdicts differ" if len(split) > 1 else "There is one verdict"
        sentences = [f"{opening}: {'; '.join(findings)}."]
        if self.differences:
            sentences.append(
                f"In most of these networks the layers differ in {in_words(self.differences)}."
            )
        return printable(" ".join([*sentences, self._basis]))

    def __repr__(self) -> str:
        networks = counted(len(self.by_network), "network")
        return f"<StudyVerdict: at least {self.model} in {self.n_agreeing:,} of {networks}>"


def _n_patterns(verdict: DependenceVerdict) -> int:
    """Return the firm number of patterns, or 0 if the layers were not shown to differ."""
    if verdict.model == "redundant":
        return 0
    return verdict.n_layer_groups or len(verdict.patterns)


def _finding(n_patterns: int) -> str:
    if not n_patterns:
        return "there is no evidence that the layers differ"
    return f"the layers differ and need at least {counted(n_patterns, 'pattern')} of links"


def pooled_verdict(study: Study, options: dict[str, Any]) -> StudyVerdict:
    answers = ask_each(study, layer_dependence, options)
    verdicts: list[DependenceVerdict] = answers.results
    level = 1 - options["alpha"]

    counts = np.array([_n_patterns(verdict) for verdict in verdicts])
    median, low, high = lower_median(counts, level)
    typical = verdicts[int(np.argmax(counts == median))]
    n_agreeing = int(np.count_nonzero(counts == median))
    effect = pooled_mean(np.array([[verdict.effect] for verdict in verdicts]), level).within(0, 1)
    rows: list[tuple[Any, ...]] = [
        ("patterns", median, low, high, n_agreeing),
        ("effect", *effect.figures()[0], None),
    ]

    differs = [[aspect in verdict.differences for aspect in _ASPECTS] for verdict in verdicts]
    named = pooled_share(np.array(differs, float), level)
    is_usual = named.estimate > 0.5
    n_as_usual = np.count_nonzero(np.equal(differs, is_usual), axis=0).tolist()
    for aspect, figures, n in zip(_ASPECTS, named.figures(), n_as_usual, strict=True):
        rows.append((f"differ in {aspect}", *figures, n))

    # The median alone would hide a split, so each verdict has its share of the networks.
    given, n_giving = np.unique(counts, return_counts=True)
    shares = pooled_share(1.0 * (counts[:, None] == given), level)
    for count, figures, n in zip(given.tolist(), shares.figures(), n_giving.tolist(), strict=True):
        rows.append((f"need {counted(count, 'pattern')}" if count else "redundant", *figures, n))

    forest = Forest(
        "What differs between the layers?", "share of the networks", list(_ASPECTS), named, 0.5
    )
    return answers.pooled(
        StudyVerdict,
        forest,
        model=typical.model,
        n_layer_groups=typical.n_layer_groups,
        n_agreeing=n_agreeing,
        effect=float(effect.estimate[0]),
        differences=tuple(compress(_ASPECTS, is_usual)),
        _table=Table(("measure", "estimate", "low", "high", "agree"), rows, index=1),
    )
