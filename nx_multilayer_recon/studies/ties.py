"""Whether layers share their ties over networks like a study's, or only in some of them."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._utils.arrays import divided
from .._utils.display import HasTable, Table, counted, in_words, printable
from ..dependence import SharedTies, shared_ties
from ..dependence.ties.shared import adjusted_pvalues
from ..study import Study
from .mapping import Forest, OfStudy, ask_each
from .pooling import pooled_ratio, pvalues_in_any

_ROUNDING = 1e-9  # of an expected count that is 0
_MOST_ROWS_PRINTED = 20


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StudySharedTies(OfStudy, HasTable):
    """The result of `shared_ties` for a Study. Printing it gives sentences and the closest pairs.

    It tests the ratio of all shared ties to all that are expected, over networks like these.

    Attributes
    ----------
    layers : tuple
        The names of the rows and columns.
    observed, expected : (L, L) array
        Those of `SharedTies`, summed over the networks.
    pvalues : (L, L) array
        For a ratio above 1, adjusted by Holm's method. One is at most `alpha` only if the ratio's
        interval lies above 1. It is NaN for two layers that no network can compare.
    table : Table
        The columns of `SharedTies.table`, and "low" and "high" for the ratio. Of the "networks"
        that can compare the two layers, "agree" counts those whose own ratio lies on the same side
        of 1, and "sharing" those whose own test is significant. "p any" tests by Fisher's method
        whether the layers share ties in any network at all.
    derived : Table
        The layers that are a "copy", a "mirror" or a "union" of others in every network.
    given : {"degrees", "communities"}
    n_communities : int or None
        The most that any network was given.
    alpha : float
    by_network, failed : dict
        Each network's own result, and the cause for each that gave none.
    """

    layers: tuple[Hashable, ...]
    observed: np.ndarray
    expected: np.ndarray
    pvalues: np.ndarray
    derived: Table
    given: str
    n_communities: int | None
    alpha: float
    _table: Table

    @property
    def table(self) -> Table:
        """A row for each two layers that can be compared, and one with the second reversed."""
        return replace(self._table, caption=self.summary)

    @property
    def summary(self) -> str:
        """The finding, in a few sentences."""
        if len(self.by_network) == 1:
            (only,) = self.by_network.values()
            return f"{only.summary} {printable(self._basis)}"
        sentences = [*self._findings(), self._basis]
        if self.derived:
            names = in_words(list(self.derived.column("is")))
            sentences.append(f"In every network, other layers determine {names}: see .derived.")
        return printable(" ".join(sentences))

    def _findings(self) -> list[str]:
        # A pair of directed layers has two rows, of which the first is the more significant.
        pairs: dict[tuple[Hashable, Hashable], dict[str, Any]] = {}
        in_any = set()
        for row in self._table:
            pairs.setdefault((row["layer"], row["other"]), row)
            if row["p any"] <= self.alpha:
                in_any.add((row["layer"], row["other"]))
        overall = {pair for pair, row in pairs.items() if row["p"] <= self.alpha}

        cause = "their degrees and communities" if self.n_communities else "their degrees"
        level = f"level {self.alpha:g}" + (", allowing for their number" if len(pairs) > 1 else "")
        claim = f"more ties than {cause} explain ({level})."
        sentences = []
        if overall:
            verb = "shares" if len(overall) == 1 else "share"
            sentences.append(
                f"Summed over networks like these, {len(overall):,} of "
                f"{counted(len(pairs), 'pair')} of layers {verb} {claim}"
            )
            weakest = min(
                (row for pair, row in pairs.items() if pair in overall),
                key=lambda row: row["sharing"] / row["networks"],
            )
            if weakest["sharing"] < weakest["networks"]:
                sentences.append(f"Not every network shows it by itself: {_in_how_many(weakest)}.")
        elif pairs:
            sentences.append(
                "Summed over networks like these, there is no evidence that any two layers share "
                + claim
            )

        if in_some := in_any - overall:
            rows = (row for row in self._table if (row["layer"], row["other"]) in in_some)
            clearest = min(rows, key=lambda row: row["p any"])
            verb = "does" if len(in_some) == 1 else "do"
            sentences.append(
                f"{counted(len(in_some), 'further pair' if overall else 'pair')} {verb} so in at "
                "least one of these networks, which may not hold for others: "
                f"{'above all ' if len(in_some) > 1 else ''}{_in_how_many(clearest)}."
            )
        n_layers = len(self.layers)
        if n_untested := n_layers * (n_layers - 1) // 2 - len(pairs):
            sentences.append(
                f"{counted(n_untested, 'pair')} of layers could not be tested, since no network "
                "observes both where they could share a tie."
            )
        return sentences

    def __repr__(self) -> str:
        return f"<StudySharedTies: {counted(len(self.layers), 'layer')}, given {self.given}>"

    def __str__(self) -> str:
        n_more = len(self._table) - _MOST_ROWS_PRINTED
        rest = f"\n... and {n_more:,} more in .table" if n_more > 0 else ""
        return f"{self.table[:_MOST_ROWS_PRINTED]}{rest}"


def _in_how_many(row: dict[str, Any]) -> str:
    return f"{_label(row, 'and')} in {row['sharing']:,} of {counted(row['networks'], 'network')}"


def _label(row: dict[str, Any], joint: str) -> str:
    return f"{row['layer']} {joint} {row['other']}" + (" reversed" if row["reversed"] else "")


def pooled_shared_ties(study: Study, options: dict[str, Any]) -> StudySharedTies:
    answers = ask_each(study, shared_ties, options)
    results: list[SharedTies] = answers.results
    first = results[0]
    alpha = first.alpha

    # Networks x 2 x L x L, with the second layer as it is and reversed.
    has_both = answers.has_both[:, None]
    observed = np.array([found._observed for found in results]) * has_both
    expected = np.nan_to_num([found._expected for found in results]) * has_both
    expected[expected < _ROUNDING] = 0
    can_tell = np.array([found._is_tested for found in results]) & (observed + expected > 0)
    is_tested = can_tell.any(axis=0)

    # Is the ratio above 1 over networks like these? The p-value is that of the interval.
    ratios = pooled_ratio(1.0 * observed, expected, 1 - alpha, is_logarithmic=True)
    overall = np.where(ratios.estimate > 1, np.nan_to_num(ratios.pvalues, nan=1), 1)
    in_any = pvalues_in_any(np.where(can_tell, [found._unadjusted for found in results], np.nan))
    # Networks that happen to agree on a few ties leave the t-test no error. But what holds over
    # networks must hold in one of them, so it is never surer than that.
    overall = in_any if len(results) == 1 else np.maximum(overall, in_any)
    pvalues = adjusted_pvalues(overall, is_tested)

    # The excess runs from what is expected (0) to all edges of the smaller layer (1).
    sizes = np.array([found.observed.diagonal() for found in results])
    smaller = np.minimum(sizes[:, None, :, None], sizes[:, None, None, :])
    most = (np.maximum(smaller, observed) * can_tell).sum(axis=0)
    n_observed, n_expected = observed.sum(axis=0), expected.sum(axis=0)
    excess = divided(n_observed - n_expected, most - n_expected)

    is_sharing = can_tell & (np.array([found._pvalues for found in results]) <= alpha)
    figures = {
        "observed": n_observed,
        "expected": n_expected,
        "ratio": ratios.estimate,
        "excess": excess,
        "p": pvalues,
        "low": ratios.low,
        "high": ratios.high,
        "agree": ratios.n_agreeing(1),
        "sharing": is_sharing.sum(axis=0),
        "networks": can_tell.sum(axis=0),
        "p any": adjusted_pvalues(in_any, is_tested),
    }
    # Significant rows come first, by excess.
    keys = -n_observed[is_tested], -excess[is_tested].round(9), pvalues[is_tested] > alpha
    is_reversed, a, b = order = tuple(at[np.lexsort(keys)] for at in np.nonzero(is_tested))
    names = ([study.layers[k] for k in ends] for ends in (a, b))
    cells = (values[order].tolist() for values in figures.values())
    rows = list(zip(*names, (is_reversed > 0).tolist(), *cells, strict=True))
    table = Table(("layer", "other", "reversed", *figures), rows, index=3, has_pvalues=True)

    forest = Forest(
        "Which layers share their ties?",
        "shared ties over those expected",
        [_label(row, "-") for row in table],
        ratios[order],
        reference=1.0,
        is_logarithmic=True,
    )
    is_diagonal = np.eye(len(study.layers), dtype=bool)
    everywhere = [
        row for row in first.derived.rows if all(row in found.derived.rows for found in results)
    ]
    return answers.pooled(
        StudySharedTies,
        forest,
        layers=study.layers,
        observed=n_observed[0],
        expected=np.where(is_diagonal, np.nan, n_expected[0]),
        pvalues=np.where(is_tested[0] | is_tested[0].T | is_diagonal, pvalues[0], np.nan),
        derived=replace(first.derived, rows=everywhere),
        given=first.given,
        n_communities=max(found.n_communities or 0 for found in results) or None,
        alpha=alpha,
        _table=table,
    )
