"""The verdict, and how it is put into words."""

import math
from collections.abc import Hashable
from dataclasses import dataclass

from ..._engine import Model
from ..._utils.display import HasTable, Table, counted, in_words, percent
from .aspects import PATTERNS
from .result import DependenceTest
from .settings import MARGINS

_MEANINGS = {
    "redundant": "one law may have drawn them all",
    "dependent": "they may mix a few common patterns",
    "independent": "no layer's pattern is a mixture of the others'",
}


@dataclass(frozen=True, eq=False, repr=False)
class DependenceVerdict(HasTable):
    """The result of `layer_dependence`: the simplest model that the data do not reject.

    It is a lower bound, since more data may show more patterns. It is about where the layers put
    their edges: `shared_ties` tests whether they have the same ones. Printing it gives sentences.

    Attributes
    ----------
    model : {"redundant", "dependent", "independent"}
    n_layer_groups : int or None
        The number of patterns that is firm, if the model is "dependent".
    perhaps : int or None
        A larger number of patterns for which there are signs, but no firm evidence.
    patterns : Table
        Each pattern's size, which is its share of the edges, and the layers that carry it.
    explained : dict
        For 1, 2, ... patterns, the share that they reach of the best gain over degrees alone, in
        the likelihood of held-out pairs. It is NaN if nothing is gained.
    shared : dict
        For each layer, the share of its ties that another layer has too, or NaN if it has none.
    n_communities : int
        K of the fits behind `patterns` and in `tests`.
    alpha : float
    tests : tuple of DependenceTest
        In order, up to the first null that stands.
    """

    model: str
    n_layer_groups: int | None
    perhaps: int | None
    patterns: Table
    explained: dict[int, float]
    shared: dict[Hashable, float]
    n_communities: int
    alpha: float
    tests: tuple[DependenceTest, ...]
    _counted_share: float  # of the edges: those at pairs that all layers observe

    @property
    def differences(self) -> tuple[str, ...]:
        """Those of "density", "weights", "node activity" and "community patterns" that differ."""
        return self.tests[0].differences

    @property
    def effect(self) -> float:
        """The share that one pattern fails to explain: near 0, further ones hardly matter."""
        return 1 - self.explained[1]

    @property
    def table(self) -> Table:
        """A row for each null that was tested."""
        rows = [
            (test.table.rows[0][0], test.method, *test.table.rows[0][1:]) for test in self.tests
        ]
        return Table(("null model", "test", "statistic", "p", "rejected"), rows, str(self), index=1)

    @property
    def summary(self) -> str:
        """The number of patterns, in one sentence."""
        return f"{self._finding()}."

    def __str__(self) -> str:
        sentences = [f"{self._finding()} ({self._basis()})."]
        if self.model != "redundant":
            sentences += [*self._doubt(), self._size(), self._what_differs()]
        return " ".join([*sentences, self._meaning()])

    def __repr__(self) -> str:
        model = Model(self.n_communities, self.model, self.n_layer_groups)
        return f"<DependenceVerdict: at least {model}, K={self.n_communities}>"

    def _finding(self) -> str:
        C = len(self.patterns)
        if self.model == "redundant":
            return "No evidence that the layers differ: one pattern of links may serve all"
        if C == 1 and self.perhaps:
            return f"The layers need 1 pattern of links, perhaps {self.perhaps}"
        patterns = f"{counted(C, 'pattern')} of links"
        if PATTERNS in self.differences and not math.isnan(self.effect):
            patterns += " between communities"
        if self.model == "independent":
            return f"The layers need {patterns}, one for each"
        if self.tests[-1].pvalue <= self.alpha:
            return (
                f"The layers need at least {patterns}, which is all that was looked for; allow "
                "more communities to look for more"
            )
        if self.perhaps:
            return f"The layers need at least {patterns}, perhaps {self.perhaps}"
        if C == 1:
            return "One pattern of links may serve all layers, with no firm evidence of a second"
        return f"The layers need at least {patterns}, with no firm evidence of more"

    def _basis(self) -> str:
        basis = f"level {self.alpha:g}"
        if self._counted_share < 1 and len(self.tests) > 1:
            share = percent(self._counted_share)
            basis += (
                f"; patterns are counted on the {share} of edges whose pairs all layers observe"
            )
        return basis

    def _doubt(self) -> list[str]:
        if not self.perhaps:
            return []
        if self.explained.get(self.perhaps, 0) > self.explained[len(self.patterns)]:
            return [
                "More patterns predict held-out pairs better, but the test, in which a clique "
                "counts as one observation, does not confirm them."
            ]
        return ["Some of the test's random splits show a further pattern, and others do not."]

    def _size(self) -> str:
        if math.isnan(self.effect):
            return "No number of patterns predicted held-out pairs better than degrees alone did."
        C = len(self.patterns)
        enough = [n for n, share in self.explained.items() if share >= MARGINS.enough]
        sentence = (
            f"On held-out pairs, one pattern reached {self.explained[1]:.0%} of the best gain over "
            "degrees alone"
        )
        last = min([C, *enough])
        if last > 1:
            sentence += f", and {last} reached {self.explained[last]:.0%}"
        if last < C:
            sentence += ", so the further differences are real but matter little"
        return f"{sentence}."

    def _what_differs(self) -> str:
        if self.differences:
            return f"The layers differ in {in_words(self.differences)}."
        return (
            "The layers are not interchangeable pair by pair, but no one aspect clearly differs. "
            "That also happens if each layer has triangles of its own."
        )

    def _meaning(self) -> str:
        """The paper's words sound as if they were about shared ties, so say what they are about."""
        sentence = f'NNTuck calls such layers "{self.model}": {_MEANINGS[self.model]}.'
        known = [share for share in self.shared.values() if not math.isnan(share)]
        if not known:
            return sentence
        least, most = percent(min(known)), percent(max(known))
        span = least if least == most else f"{least} to {most}"
        ties = "ties" if self._counted_share == 1 else "ties at pairs that all observe"
        return (
            f"{sentence} The word says nothing about shared ties: {span} of a layer's {ties} are "
            "in another layer too."
        )
