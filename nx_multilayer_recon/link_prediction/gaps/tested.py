"""Putting the results of a screen into the rounds that delete edges."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from ..._data.tensor import Tensor
from ..calibration import ABSENT, FOUND, KNOWN, UNTESTED
from ..candidates import Candidates
from ..deletion import without_edges
from ..negatives import Negatives
from .gap import Fold, Gap, Round, ends_of, some_of


def with_results(gap: Gap, candidates: Mapping[int, Candidates]) -> Gap:
    """Deal the tested pairs into the rounds, and hide all found edges in the blind ones.

    Tests are few and tell the most, so all are used, with weights to match the folds.
    """
    assert gap.deleted_share
    deleted_share = gap.deleted_share
    found = {layer: own.observed_results(are_links=True) for layer, own in candidates.items()}
    absent = {layer: own.observed_results(are_links=False) for layer, own in candidates.items()}

    def with_part(fold: Fold, part: slice, is_blind: bool) -> Fold:
        own = candidates[fold.layer]
        # Of all known edges, the share that this kind of round sees if each has as many as this.
        coverage = part.step * fold.edges.shape[1] / own.pairs.n_edges
        untested = some_of(fold.negatives, ~own.absent.hides(*fold.negatives[:2]))
        u, v = absent[fold.layer][:, part]
        tested = Negatives(u, v, np.full(len(u), coverage / deleted_share))
        fold = fold._replace(negatives=Negatives(*map(np.append, untested, tested)))
        if not is_blind:  # a found edge is deleted with its fold, like any other
            return fold
        known = fold.edges[:, ~own.found.hides(*fold.edges)]
        hits = found[fold.layer][:, part]
        weight = np.append(np.ones(known.shape[1]), np.full(hits.shape[1], coverage))
        return fold._replace(edges=np.hstack([known, hits]), edge_weight=weight)

    def dealt_into(rounds: Sequence[Round], is_blind: bool) -> list[Round]:
        own_rounds = [each for each in rounds if not each.network]
        changed = []
        for number, each in enumerate(own_rounds):
            part = slice(number, None, len(own_rounds))
            folds = [with_part(fold, part, is_blind) for fold in each.folds]
            hide = partial(_without_found, each.hide, found) if is_blind else each.hide
            changed.append(each._replace(folds=folds, hide=hide))
        return changed + [each for each in rounds if each.network]

    return gap._replace(
        rounds=dealt_into(gap.rounds, is_blind=False),
        blind_rounds=dealt_into(gap.blind_rounds, is_blind=True),
    )


def _without_found(
    hide: Callable[[Tensor], Tensor], found: Mapping[int, np.ndarray], tensor: Tensor
) -> Tensor:
    seen = hide(tensor)
    for layer, edges in found.items():
        if edges.size:
            seen = without_edges(seen, layer, edges)
    return seen


def outcomes_of(rounds: Sequence[Round], candidates: Mapping[int, Candidates]) -> np.ndarray:
    """Tell of each example whether it was known from the start, found, absent or untested."""
    outcomes = []
    for each in rounds:
        for fold in each.folds:
            u, v = ends_of(fold)
            outcome = np.where(np.arange(len(u)) < fold.edges.shape[1], KNOWN, UNTESTED)
            if not each.network:
                outcome[candidates[fold.layer].found.hides(u, v)] = FOUND
                outcome[candidates[fold.layer].absent.hides(u, v)] = ABSENT
            outcomes.append(outcome)
    return np.concatenate(outcomes)
