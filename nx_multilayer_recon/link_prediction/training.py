"""The one way from gaps to link models: learn a score, settle the missing share, and calibrate."""

import math
import warnings
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from .._utils.arrays import logistic, shares
from .._utils.parallel import single_threaded_blas
from .._utils.seeds import child_seeds
from .calibration import (
    FOUND,
    KNOWN,
    STRAIGHT,
    UNTESTED,
    Calibrated,
    Curve,
    Share,
    Tally,
    after_results,
    estimated_share,
    fit_curve,
    log_odds_of,
    missing_share_bound,
    on_curve,
    raised,
    shift_to_total,
    tallied,
    where_most_were_tested,
)
from .candidates import Candidates
from .features import Features, LayerContext, NetworkView, Recipe, by_reason
from .gaps.gap import USUAL_MISSING_SHARE, Gap
from .gaps.one_layer import pairs_by_kind
from .gaps.rounds import examples_of, round_tables
from .gaps.tested import outcomes_of
from .learner import Examples, Learner
from .model import LinkModel
from .pooling import partially_pooled

_SLACK = 0.1  # the bound on the share is an estimate too
# How much steeper the curve is for the final learner, which averages its bags and sees all edges,
# than for one bag in a fold. Scores that tell nothing have a flat curve, which stays so.
_SHARPENING = 1.05
_GUESSED_LEVEL_ERROR = 1.0  # of a total that nothing was learned about
_PRIOR_LEVEL_ERROR = 0.3  # of the logarithm of a whole layer's size, worth one example


class _Learned(NamedTuple):
    gap: Gap
    features: Features  # of the whole network, for the first of the gap's layers
    learners: dict[int, tuple[Learner, np.ndarray]]  # by layer, with each feature's importance
    examples: Examples | None = None  # without their features, which take much memory
    scores: np.ndarray | None = None  # out of fold
    outcome: np.ndarray | None = None
    tallies: Sequence[Tally] = ()  # of the rounds, and then of any blind ones


def train_models(
    gaps: Sequence[Gap],
    network: NetworkView,
    candidates: Mapping[int, Candidates],
    stated_share: float | None,
    weight: Hashable,
    n_jobs: int | None,
    progress: bool | None,
) -> dict[int, LinkModel]:
    """Return a model for each layer of the gaps. Its first gap must be that of the non-edges."""
    with single_threaded_blas():
        # 1. Learn a score from each gap's examples.
        @cache
        def features_of(layer: int, recipe: Recipe) -> Features:
            return Features(LayerContext(network, layer, recipe))

        learned = []
        for gap, seed in zip(gaps, child_seeds(network.seed, len(gaps)), strict=True):
            if own := _learn(gap, features_of, candidates, seed, n_jobs, progress):
                learned.append(own)

        # 2. All layers have one missing share: stated, assumed, or estimated from tests.
        share = _settled_share(learned, stated_share)

        # 3. Turn the scores into probabilities.
        models: dict[int, LinkModel] = {}
        for own in learned:
            for layer, calibrated in _calibrate(own, candidates, share).items():
                if layer not in models:
                    models[layer] = LinkModel(
                        _context=_context_of(own, layer),
                        _candidates=candidates[layer],
                        _kind=own.gap.kind,
                        _by_pairs={},
                        _share=share,
                        _importance=_by_reason(own, layer),
                        _weight=weight,
                        _n_jobs=n_jobs,
                        _progress=progress,
                    )
                by_pairs = {**models[layer]._by_pairs, own.gap.pairs: calibrated}
                models[layer] = replace(models[layer], _by_pairs=by_pairs)
                if not own.gap.is_pooled:  # or hundreds of layers would each keep their features
                    models[layer].__dict__["_features"] = own.features
    return models


def _learn(
    gap: Gap,
    features_of: Callable[[int, Recipe], Features],
    candidates: Mapping[int, Candidates],
    seed: int,
    n_jobs: int | None,
    progress: bool | None,
) -> _Learned | None:
    """Return nothing if the rounds happened to hide only edges, or only non-edges."""
    layer = gap.layers[0]
    if not gap.rounds:
        rule = Learner.of_one_feature(), np.zeros(0)
        return _Learned(gap, features_of(layer, gap.recipe), {layer: rule})
    examples = examples_of(gap.networks, gap.rounds, n_jobs, progress)
    if examples.is_edge.all() or not examples.is_edge.any():
        return None
    features = features_of(layer, gap.recipe)  # only now, so that the rounds had the memory
    is_monotone = [feature.is_monotone for feature in features.listed]
    if gap.is_pooled:
        learners, scores = partially_pooled(
            examples, is_monotone, gap.layers, seed, n_jobs, progress
        )
    else:
        learner, scores, importance = gap.learn(
            examples, is_monotone, seed, n_jobs=n_jobs, progress=progress
        )
        learners = {layer: (learner, importance)}

    outcome = np.where(examples.is_edge, KNOWN, UNTESTED)
    blind_tallies = []
    if gap.blind_rounds:
        outcome = outcomes_of(gap.rounds, candidates)
        blind_tallies.append(_blind_tally(gap, learners, candidates, n_jobs, progress))
    tallies = [tallied(scores, outcome, examples.sample_weight, gap.deleted_share), *blind_tallies]
    examples = replace(examples, columns=examples.columns[:0].copy())
    return _Learned(gap, features, learners, examples, scores, outcome, tallies)


def _blind_tally(
    gap: Gap,
    learners: Mapping[int, tuple[Learner, np.ndarray]],
    candidates: Mapping[int, Candidates],
    n_jobs: int | None,
    progress: bool | None,
) -> Tally:
    examples = examples_of(gap.networks, gap.blind_rounds, n_jobs, progress)
    scores = np.zeros(len(examples.key))
    for group in np.unique(examples.group).tolist():
        learner, _ = learners.get(group, learners[gap.layers[0]])
        rows = examples.group == group
        scores[rows] = learner.scores(examples.columns[:, rows])
    outcome = outcomes_of(gap.blind_rounds, candidates)
    tally = tallied(scores, outcome, examples.sample_weight, gap.deleted_share)
    return where_most_were_tested(tally)


def _settled_share(learned: Sequence[_Learned], stated: float | None) -> Share:
    if not learned[0].gap.kind.has_share:
        return Share(1.0, 0.0, 1.0)
    bound = min((_share_bound(own) for own in learned if own.gap.deleted_share), default=1.0)
    screens = [own for own in learned if own.gap.blind_rounds]
    if screens:
        return _share_from_tests(screens, stated or USUAL_MISSING_SHARE, bound)
    if stated is None:
        return Share(min(USUAL_MISSING_SHARE, bound), math.inf, bound)
    if stated > bound + _SLACK:
        warnings.warn(
            f"with missing_share={stated:g}, the probabilities may be too high: if links are "
            f"missing at random, the likeliest pairs suggest a share of about {bound:.2f} or "
            "less. More can be missing if they differ from the known ones",
            stacklevel=5,
        )
    return Share(stated, 0.0, bound)


def _share_bound(own: _Learned) -> float:
    assert own.examples and own.scores is not None and own.gap.deleted_share
    # A found edge is no known one, and as a non-edge it would have been in every round.
    scale = np.where(own.outcome == FOUND, 1 / own.gap.deleted_share, 1)
    weight = own.examples.sample_weight * scale
    return missing_share_bound(own.scores, np.asarray(own.outcome == KNOWN), weight, own.gap.deleted_share)


def _share_from_tests(screens: Sequence[_Learned], guess: float, bound: float) -> Share:
    """Take the middle of two estimates that err in opposite ways.

    Pairs were tested because of the known edges near them. So with the found edges in the features,
    known edges look likelier than missing links do, and the share comes out too low. Without them,
    the tested pairs were chosen by more than their score shows, and it comes out too high.
    """
    found = np.array([[estimated_share(tally, guess) for tally in own.tallies] for own in screens])
    precision = found[:, :, 1] ** -2
    low, high = np.average(found[:, :, 0], axis=0, weights=precision)
    share = float(low + high) / 2
    sampling_variance = np.mean(1 / precision.sum(axis=0))
    half_gap = (high - low) / 2 / (share * (1 - share))  # in log-odds
    # The truth is taken to lie anywhere between the two, and a uniform error has this variance.
    return Share(share, math.sqrt(sampling_variance + half_gap**2 / 3), max(bound, share))


def _calibrate(
    own: _Learned, candidates: Mapping[int, Candidates], share: Share
) -> dict[int, Calibrated]:
    gap = own.gap
    curve = STRAIGHT
    if gap.rounds:
        curve = fit_curve(own.tallies[0], share.value if gap.deleted_share else 0)
    found = {}
    for layer, (learner, _) in own.learners.items():
        error = _level_error(own, curve, layer)
        if gap.blind_rounds:  # a link's odds are in proportion to the share, which is an estimate
            error = math.hypot(error, share.error)
        calibrated = Calibrated(learner, curve, error)
        if gap.sample is not None:
            calibrated = _on_final_features(own, calibrated, candidates[layer], share)
        if not gap.blind_rounds:
            calibrated = _after_tests(own, calibrated, candidates[layer])
        found[layer] = calibrated
    return found


def _level_error(own: _Learned, curve: Curve, layer: int) -> float:
    """Return how far the height of the curve may be off."""
    examples = own.examples
    if examples is None or own.scores is None:
        return _GUESSED_LEVEL_ERROR
    is_counted = examples.is_edge & ((examples.group == layer) | (not own.gap.is_pooled))
    variance = 1 / (np.count_nonzero(is_counted) + 4)
    if not own.gap.kind.has_share:
        # How far off was the size of each whole layer? The next may be off by as much.
        probability = logistic(on_curve(curve, own.scores))
        expected = np.bincount(examples.group, examples.sample_weight * probability)
        errors = np.log((np.bincount(examples.group, examples.is_edge) + 1) / (expected + 1))
        variance += (errors @ errors + _PRIOR_LEVEL_ERROR**2) / len(errors)
    return math.sqrt(variance)


def _on_final_features(
    own: _Learned, calibrated: Calibrated, candidates: Candidates, share: Share
) -> Calibrated:
    """Correct for the final features, which see more edges than any round's did.

    More edges raise every count, which makes no pair likelier. So all log-odds move until their
    total is right. The final scores also tell links from the rest a little more sharply.
    """
    gap = own.gap
    assert gap.sample is not None
    u, v, sample_weight = gap.sample
    sample_weight = sample_weight * ~candidates.absent.hides(u, v)
    if gap.total is not None:
        total = min(gap.total, sample_weight.sum() / 2)
    elif gap.as_learned is not None:
        (columns,) = round_tables(gap.networks, gap.as_learned)
        total = sample_weight @ logistic(log_odds_of(calibrated, columns))
    elif gap.blind_rounds:
        tally = own.tallies[0]
        left = tally.counts[UNTESTED] @ logistic(on_curve(calibrated.curve, tally.scores))
        total = left * candidates.pairs.n_edges / tally.counts[[KNOWN, FOUND]].sum()
    else:
        total = candidates.pairs.n_edges * share.value / (1 - share.value)
        steeper = calibrated.curve._replace(slopes=_SHARPENING * calibrated.curve.slopes)
        calibrated = calibrated._replace(curve=steeper)
    log_odds = log_odds_of(calibrated, own.features.table(u, v))
    shift = shift_to_total(log_odds, sample_weight, total)
    return calibrated._replace(curve=raised(calibrated.curve, shift))


def _after_tests(own: _Learned, calibrated: Calibrated, candidates: Candidates) -> Calibrated:
    """Let results that no round could take in say how far all the probabilities were off."""
    u, v = np.hstack([candidates.results(are_links=True), candidates.results(are_links=False)])
    is_served = pairs_by_kind(candidates, u, v).get(own.gap.pairs)
    if own.gap.is_pooled or is_served is None or not is_served.any():
        return calibrated
    u, v = u[is_served], v[is_served]
    scores = calibrated.learner.scores(own.features.table(u, v))
    is_link = candidates.found.hides(u, v)
    curve, error = after_results(calibrated.curve, scores, is_link, _GUESSED_LEVEL_ERROR)
    return Calibrated(calibrated.learner, curve, error)


def _context_of(own: _Learned, layer: int) -> LayerContext:
    recipe = replace(own.gap.recipe, names=own.features.names)
    return LayerContext(own.features.context.network, layer, recipe)


def _by_reason(own: _Learned, layer: int) -> dict[str, float]:
    _, importance = own.learners[layer]
    if not len(importance):
        return {}
    found = by_reason(own.features.listed, shares(importance))
    return dict(sorted(found.items(), key=lambda item: -item[1]))
