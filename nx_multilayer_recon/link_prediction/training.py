"""The one way from gaps to link models: learn a score, settle the missing share, and calibrate."""

import math
import warnings
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from .._utils.arrays import logistic, shares
from .._utils.parallel import run_here, single_threaded_blas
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
from .gaps.gap import FEWEST_EDGES, USUAL_MISSING_SHARE, Gap, examples_of, round_tables
from .gaps.one_layer import pairs_by_kind
from .gaps.tested import outcomes_of
from .learner import Examples, Learner, partially_pooled
from .model import LinkModel

_FEWEST_TESTS = 10  # from which a layer gets a missing share of its own
# How much steeper the curve is for the final learner, which averages its bags and sees all edges,
# than for one bag in a fold. Scores that tell nothing have a flat curve, which stays so.
_SHARPENING = 1.05
_GUESSED_LEVEL_ERROR = 1.0  # of a total that nothing was learned about
_PRIOR_LEVEL_ERROR = 0.3  # of the logarithm of a whole layer's size, worth one example
_SHARE_SLACK = 0.1  # the bound on the missing share is an estimate too


class _Scored(NamedTuple):
    examples: Examples
    scores: np.ndarray
    outcome: np.ndarray


class _Learned(NamedTuple):
    gap: Gap
    features: Features  # of the whole network, for the first of the gap's layers
    learners: dict[int, tuple[Learner, np.ndarray]]  # by layer, with each feature's importance
    examples: Examples | None = None  # without their features, which take much memory
    scores: np.ndarray | None = None  # out of fold
    outcome: np.ndarray | None = None
    tallies: Sequence[Tally] = ()  # of the rounds, and then of any blind ones
    own_tallies: Mapping[int, Sequence[Tally]] = {}  # by layer, if it has results enough


def train_models(
    gaps: Sequence[Gap],
    network: NetworkView,
    candidates: Mapping[int, Candidates],
    given_share: Share | None,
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

        # 2. Settle the missing share: one for all layers, but for those whose tests tell their own.
        common, own_shares = _settled_shares(learned, given_share)

        # 3. Turn the scores into probabilities.
        models: dict[int, LinkModel] = {}
        for own in learned:
            calibrate = partial(_calibrate, own, candidates, common, own_shares)
            (by_layer,) = run_here([calibrate], "calibration", n_jobs, progress)
            for layer, calibrated in by_layer.items():
                if layer not in models:
                    share = own_shares.get(layer, common)
                    models[layer] = LinkModel(
                        _context=_context_of(own, layer),
                        _candidates=candidates[layer],
                        _kind=own.gap.kind,
                        _by_pairs={},
                        _share=_with_room_for_found(share, candidates[layer]),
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
    examples = replace(examples, columns=examples.columns[:0].copy())
    if not gap.blind_rounds:
        tally = tallied(scores, outcome, examples.sample_weight, gap.deleted_share)
        return _Learned(gap, features, learners, examples, scores, outcome, [tally])
    seen = _Scored(examples, scores, outcomes_of(gap.rounds, candidates))
    blind = _blind_examples(gap, learners, candidates, n_jobs, progress)
    tallies = _tallies(gap, seen, blind)
    return _Learned(
        gap, features, learners, *seen, tallies, _own_tallies(gap, seen, blind, candidates)
    )


def _blind_examples(
    gap: Gap,
    learners: Mapping[int, tuple[Learner, np.ndarray]],
    candidates: Mapping[int, Candidates],
    n_jobs: int | None,
    progress: bool | None,
) -> _Scored:
    examples = examples_of(gap.networks, gap.blind_rounds, n_jobs, progress)
    scores = np.zeros(len(examples.key))
    for group in np.unique(examples.group).tolist():
        learner, _ = learners.get(group, learners[gap.layers[0]])
        rows = examples.group == group
        scores[rows] = learner.scores(examples.columns[:, rows])
    return _Scored(examples, scores, outcomes_of(gap.blind_rounds, candidates))


def _tallies(gap: Gap, seen: _Scored, blind: _Scored, group: int | None = None) -> list[Tally]:
    """Tally the examples of both kinds of round: all, or those of one group."""
    tallies = []
    for examples, scores, outcome in (seen, blind):
        rows = slice(None) if group is None else examples.group == group
        weight = examples.sample_weight[rows]
        tallies.append(tallied(scores[rows], outcome[rows], weight, gap.deleted_share))
    return [tallies[0], where_most_were_tested(tallies[1])]


def _own_tallies(
    gap: Gap, seen: _Scored, blind: _Scored, candidates: Mapping[int, Candidates]
) -> dict[int, list[Tally]]:
    """Tally each layer that has results enough without the other layers or networks that taught."""
    found = {}
    for layer in gap.layers:
        group = layer if gap.is_pooled else 0
        n_tests = sum(candidates[layer].observed_results(each).shape[1] for each in (True, False))
        is_edge = (each.examples.is_edge[each.examples.group == group] for each in (seen, blind))
        if n_tests >= _FEWEST_TESTS and min(map(np.count_nonzero, is_edge)) >= FEWEST_EDGES:
            found[layer] = _tallies(gap, seen, blind, group)
    return found


def _settled_shares(
    learned: Sequence[_Learned], given: Share | None
) -> tuple[Share, dict[int, Share]]:
    """Return the share that the layers have in common, and by layer those that are their own."""
    if not learned[0].gap.kind.has_share:
        return Share(1.0, 0.0, 1.0), {}
    bound = min((_share_bound(own) for own in learned if own.gap.deleted_share), default=1.0)
    screens = [own for own in learned if own.gap.blind_rounds]
    if not screens:
        return _share_without_tests(given, bound), {}
    guess = given.value if given else USUAL_MISSING_SHARE
    own_shares = {
        layer: _share_from_tests([tallies], guess, bound)
        for own in screens
        for layer, tallies in own.own_tallies.items()
    }
    common = _share_from_tests([own.tallies for own in screens], guess, bound)
    return _lent(common, own_shares), own_shares


def _share_bound(own: _Learned) -> float:
    assert own.examples and own.scores is not None and own.gap.deleted_share
    # A found edge is no known one, and as a non-edge it would have been in every round.
    scale = np.where(own.outcome == FOUND, 1 / own.gap.deleted_share, 1)
    weight = own.examples.sample_weight * scale
    return missing_share_bound(
        own.scores, np.asarray(own.outcome == KNOWN), weight, own.gap.deleted_share
    )


def _calibrate(
    own: _Learned,
    candidates: Mapping[int, Candidates],
    common: Share,
    own_shares: Mapping[int, Share],
) -> dict[int, Calibrated]:
    gap = own.gap
    common_curve = STRAIGHT
    if gap.rounds:
        common_curve = fit_curve(own.tallies[0], common.value if gap.deleted_share else 0)
    found = {}
    for layer, (learner, _) in own.learners.items():
        share = own_shares.get(layer, common)
        curve = common_curve
        if layer in own.own_tallies:
            curve = fit_curve(own.own_tallies[layer][0], share.value)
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


def _share_without_tests(given: Share | None, bound: float) -> Share:
    """Return the share that the user stated or another layer lends, or else the default."""
    if given is None:
        return Share(min(USUAL_MISSING_SHARE, bound), math.inf, bound)
    is_stated = given.error == 0
    if is_stated and given.value > bound + _SHARE_SLACK:
        warnings.warn(
            f"with missing_share={given.value:g}, the probabilities may be too high: if links are "
            f"missing at random, the likeliest pairs suggest a share of about {bound:.2f} or "
            "less. More can be missing if they differ from the known ones",
            stacklevel=6,
        )
    return given._replace(bound=bound)


def _share_from_tests(screens: Sequence[Sequence[Tally]], guess: float, bound: float) -> Share:
    """Take the middle of two estimates that err in opposite ways, from each screen's two tallies.

    Pairs were tested because of the known edges near them. So with the found edges in the features,
    known edges look likelier than missing links do, and the share comes out too low. Without them,
    the tested pairs were chosen by more than their score shows, and it comes out too high.
    """
    found = np.array([[estimated_share(tally, guess) for tally in tallies] for tallies in screens])
    precision = found[:, :, 1] ** -2
    low, high = np.average(found[:, :, 0], axis=0, weights=precision)
    share = float(low + high) / 2
    sampling_variance = np.mean(1 / precision.sum(axis=0))
    half_gap = (high - low) / 2 / (share * (1 - share))  # in log-odds
    # The truth is taken to lie anywhere between the two, and a uniform error has this variance.
    return Share(share, math.sqrt(sampling_variance + half_gap**2 / 3), max(bound, share))


def _lent(common: Share, own_shares: Mapping[int, Share]) -> Share:
    """Return the share for a layer with too few results. It may differ as the others' do."""
    if not own_shares:
        return common
    values = np.array([common.value, *(share.value for share in own_shares.values())])
    centre, *log_odds = np.log(values / (1 - values))
    spread = math.sqrt(np.mean(np.square(np.subtract(log_odds, centre))))
    return common._replace(error=math.hypot(common.error, spread))


def _with_room_for_found(share: Share, candidates: Candidates) -> Share:
    """The links that tests have found were missing, so the share is no less than theirs."""
    if not candidates.is_screened:
        return share
    least = candidates.observed_results(are_links=True).shape[1] / candidates.pairs.n_edges
    return share._replace(value=max(share.value, least), bound=max(share.bound, least))
