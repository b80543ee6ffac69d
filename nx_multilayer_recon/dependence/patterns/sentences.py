"""A verdict in words: the number of patterns, how much they matter, and what differs."""

import math
from typing import TYPE_CHECKING

from ..._utils.display import counted, in_words, percent

if TYPE_CHECKING:
    from .verdict import DependenceVerdict

_MEANINGS = {
    "redundant": "one law may have drawn them all",
    "dependent": "they may mix a few common patterns",
    "independent": "no layer's pattern is a mixture of the others'",
}


def verdict_sentences(verdict: "DependenceVerdict") -> str:
    parts = _count(verdict), _effect(verdict), _differences(verdict), _meaning(verdict)
    return " ".join(filter(None, parts))


def _count(verdict: "DependenceVerdict") -> str:
    C = verdict.n_layer_groups
    if verdict.model == "redundant":
        finding = "No evidence that the layers differ: one pattern of links may serve all"
    elif C is None:
        finding = f"The layers need {len(verdict.shared):,} patterns of links, one for each"
    elif verdict.tests[-1].pvalue <= verdict.alpha:
        finding = (
            f"The layers need at least {counted(C, 'pattern')} of links, which is all that was "
            "looked for; allow more communities to look for more"
        )
    elif C == 1:
        finding = "One pattern of links may serve all layers, with no firm evidence of a second"
    else:
        finding = (
            f"The layers need at least {C} patterns of links between communities, with no "
            "evidence that they need more"
        )
    basis = f"level {verdict.alpha:g}"
    if verdict._counted_share < 1 and len(verdict.tests) > 1:
        share = percent(verdict._counted_share)
        basis += f"; patterns are counted on the {share} of edges whose pairs all layers observe"
    return f"{finding} ({basis})."


def _effect(verdict: "DependenceVerdict") -> str:
    if verdict.model == "redundant":
        return ""
    if math.isnan(verdict.effect):
        return "The fitted communities predicted held-out pairs no better than degrees did."
    sentence = (
        f"On held-out pairs, one pattern reached {verdict.explained[1]:.0%} of what communities "
        "add to degrees"
    )
    C = verdict.n_layer_groups or 1
    return f"{sentence}, and {C} reached {verdict.explained[C]:.0%}." if C > 1 else f"{sentence}."


def _differences(verdict: "DependenceVerdict") -> str:
    if verdict.model == "redundant":
        return ""
    if verdict.differences:
        return f"The layers differ in {in_words(verdict.differences)}."
    return (
        "The layers are not interchangeable pair by pair, but no one aspect clearly differs. "
        "That also happens if each layer has triangles of its own."
    )


def _meaning(verdict: "DependenceVerdict") -> str:
    """The paper's words sound as if they were about shared ties, so say what they are about."""
    sentence = f'NNTuck calls such layers "{verdict.model}": {_MEANINGS[verdict.model]}.'
    known = [share for share in verdict.shared.values() if not math.isnan(share)]
    if not known:
        return sentence
    least, most = percent(min(known)), percent(max(known))
    span = least if least == most else f"{least} to {most}"
    ties = "ties" if verdict._counted_share == 1 else "ties at pairs that all observe"
    return (
        f"{sentence} The word says nothing about shared ties: {span} of a layer's {ties} are "
        "in another layer too."
    )
