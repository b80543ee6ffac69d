"""How good predicted links are, in an evaluation or a screen, and why one is predicted."""

import textwrap
from collections.abc import Hashable, Iterable, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from .._utils.arrays import logistic
from ..exceptions import InputError
from ..link_prediction import Comparison, Evaluation, LinkModel, LinkModels
from . import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FEWEST_PAIRS = 5

Pairs = Iterable[Sequence[Any]]


def draw_roc(result: Evaluation | Comparison, *, ax: "Axes | None" = None) -> "Figure":
    """Draw the mean ROC curve of each predictor that `evaluate_link_prediction` judged.

    Parameters
    ----------
    result : Evaluation or Comparison
        The result of `evaluate_link_prediction`.
    ax : matplotlib Axes, optional
        Where to draw. By default on a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    evaluate_link_prediction : Makes the result.
    draw_comparison : The predictors' precision too.
    draw_calibration : Whether their probabilities hold.

    Examples
    --------
    >>> M = nxm.planted_multilayer_graph(40, 2, 2, seed=1)
    >>> figure = nxm.draw_roc(nxm.evaluate_link_prediction(M, nx.jaccard_coefficient, layer=0))
    """
    evaluations = _evaluations(result)
    ax = style.canvas(ax, 7.2, 4.2)
    handles = []
    for evaluation, colour, line in zip(
        evaluations, cycle(style.COLOURS), cycle(style.LINE_STYLES)
    ):
        handles += ax.plot(*evaluation.roc_curve, color=colour, linestyle=line)
    handles += ax.plot([0, 1], [0, 1], color=style.GREY, linewidth=0.6)
    labels = [f"{e.auc:.3f}  {style.shortened(e.name, 32)}" for e in evaluations]
    style.add_legend(ax, handles, [*labels, "0.500  chance"], title="AUC", **style.BESIDE)
    ax.set(title="ROC curves", xlabel="false positive rate", ylabel="true positive rate")
    return style.figure_of(ax)


def draw_predictors(result: Evaluation | Comparison, ax: "Axes | None") -> "Figure":
    """Draw a row for each predictor, with its measures. This is `draw_comparison` for them."""
    evaluations = _evaluations(result)
    rows = np.arange(len(evaluations))
    ax = style.canvas(ax, 7.5, 1.5 + 0.55 * len(rows))
    labels = {
        "auc": "AUC",
        "average_precision": "average precision",
        "precision_at_n": f"precision of the top {evaluations[0].n:,}",
    }
    handles = []
    for k, measure in enumerate(labels):
        means = [getattr(found, measure) for found in evaluations]
        spreads = [getattr(found, f"{measure}_std") for found in evaluations]
        look: dict[str, Any] = {"color": style.COLOURS[k], "fmt": style.MARKERS[k], "markersize": 4}
        handles.append(ax.errorbar(means, rows + 0.2 * (k - 1), xerr=spreads, **look))
    style.add_legend(ax, handles, list(labels.values()), **style.BESIDE)
    names = [style.shortened(found.name, 32) for found in evaluations]
    ax.set_yticks(rows, names, fontsize=style.SMALL, **style.AS_TYPED)
    ax.set(xlim=(-0.02, 1.02), ylim=(len(rows) - 0.5, -0.5), title="Finding hidden edges")
    ax.set_xlabel("mean and standard deviation over the repeats")
    return style.figure_of(ax)


def draw_calibration(result: Evaluation | Comparison, *, ax: "Axes | None" = None) -> "Figure":
    """Draw the share of pairs that were hidden edges against their predicted probability.

    Points on the diagonal can be taken at their word. The bars are one standard error in a single
    repeat. Bands of under five pairs are left out, as are predictors whose scores exceed 0 to 1.

    Parameters
    ----------
    result : Evaluation or Comparison
        The result of `evaluate_link_prediction`.
    ax : matplotlib Axes, optional
        Where to draw. By default on a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    Raises
    ------
    InputError
        If no predictor gave probabilities.

    See Also
    --------
    evaluate_link_prediction : Makes the result.
    draw_roc : How well the predictors rank.

    Examples
    --------
    >>> M = nxm.planted_multilayer_graph(40, 2, 2, seed=1)
    >>> result = nxm.evaluate_link_prediction(M, nxm.predict_links, layer=0, n_repeats=2, seed=0)
    >>> figure = nxm.draw_calibration(result)
    """
    evaluations = [found for found in _evaluations(result) if len(found.calibration)]
    if not evaluations:
        raise InputError("these scores are no probabilities; evaluate nxm.predict_links")
    ax = style.canvas(ax, 7.2, 4.4)
    handles = list[Any]()
    for found, colour, marker in zip(evaluations, cycle(style.COLOURS), cycle(style.MARKERS)):
        pairs, predicted, observed = np.array([row[1:] for row in found.calibration.rows]).T
        observed[pairs < min(_FEWEST_PAIRS, pairs.max())] = np.nan
        errors = np.sqrt(np.maximum(predicted * (1 - predicted), 0) / np.maximum(pairs, 1))
        handles.append(
            ax.errorbar(
                predicted,
                observed,
                errors,
                color=colour,
                marker=marker,
                markersize=4,
                elinewidth=0.7,
            )
        )
    handles += ax.plot([0, 1], [0, 1], color=style.GREY, linewidth=0.6)
    labels = [style.shortened(found.name, 32) for found in evaluations]
    style.add_legend(ax, handles, [*labels, "calibrated"], **style.BESIDE)
    # Most bands lie near 0, and square roots give them room.
    roots = (lambda x: np.sign(x) * np.sqrt(np.abs(x))), (lambda x: x * np.abs(x))
    ax.set_xscale("function", functions=roots)
    ax.set_yscale("function", functions=roots)
    ticks = 0, 0.01, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_ticks(ticks, [f"{tick:g}" for tick in ticks], fontsize=style.SMALL)
    ax.set(xlim=(-0.001, 1.05), ylim=(-0.001, 1.05), title="Calibration")
    ax.set(xlabel="predicted probability", ylabel="share that were hidden edges")
    return style.figure_of(ax)


def draw_explanation(
    model: LinkModel, u: Hashable, v: Hashable, *, ax: "Axes | None" = None
) -> "Figure":
    """Draw how each reason moves one pair's log-odds away from those of a typical pair.

    Parameters
    ----------
    model : LinkModel
        The result of `fit_link_model`.
    u : node
        The source of the pair.
    v : node
        Its target.
    ax : matplotlib Axes, optional
        Where to draw. By default on a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    Raises
    ------
    InputError
        If the pair is ruled out, so that it has no log-odds.

    See Also
    --------
    LinkModel.explain : The same reasons as a table.

    Examples
    --------
    >>> model = nxm.fit_link_model(nxm.planted_multilayer_graph(40, 2, 2, seed=1), 0, seed=0)
    >>> figure = nxm.draw_explanation(model, *model.top(1)[0][:2])
    """
    style.require_result(model, LinkModel, "fit_link_model")
    *rows, (last, typical) = model.explain(u, v).rows
    if not rows:
        raise InputError(f"({u!r}, {v!r}) has the probability 0: it is {last}")
    ax = style.canvas(ax, 7.5, 1.6 + 0.38 * len(rows))
    parts = np.array([part for _, part in rows])
    bars = ax.barh(
        range(len(rows)), parts, color=np.where(parts > 0, style.COLOURS[0], style.COLOURS[5])
    )
    ax.bar_label(bars, fmt="{:+z.2f}", padding=3, fontsize=style.SMALL)
    reasons = [textwrap.fill(style.shortened(reason, 72), 42, max_lines=2) for reason, _ in rows]
    ax.set_yticks(range(len(rows)), reasons, fontsize=style.SMALL, **style.AS_TYPED)
    ax.axvline(0, color="black", linewidth=0.6)
    room = 0.15 * (np.ptp([0, *parts]) or 1)
    ax.set(
        xlim=(min(parts.min(), 0) - room, max(parts.max(), 0) + room), ylim=(len(rows) - 0.5, -0.5)
    )
    ax.set_xlabel(f"change in log-odds, from {typical:.1f} for a typical pair")
    pair = f"{style.shortened(u, 20)} and {style.shortened(v, 20)}"
    ax.set_title(f"{pair}\nprobability {logistic(typical + parts.sum()):.3g}", **style.AS_TYPED)
    ax.spines[["top", "right"]].set_visible(False)
    return style.figure_of(ax)


def _evaluations(result: Evaluation | Comparison) -> list[Evaluation]:
    """Return them with the best first."""
    style.require_result(result, (Evaluation, Comparison), "evaluate_link_prediction")
    found = result.values() if isinstance(result, Comparison) else [result]
    return sorted(found, key=lambda evaluation: -evaluation.auc)


def draw_screen(
    rounds: Iterable[tuple[LinkModel | LinkModels, Pairs, Pairs]],
    *,
    level: float = 0.9,
    ax: "Axes | None" = None,
) -> "Figure":
    """Draw the hits that each round of a screen was expected to give, and those that it gave.

    Parameters
    ----------
    rounds : iterable of (model, hits, misses)
        For each round in turn: the model that was fitted before its tests, the pairs that they
        confirmed, and those that they did not.
    level : float, default 0.9
        The level of the intervals around the expected hits.
    ax : matplotlib Axes, optional
        Where to draw. By default on a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    Raises
    ------
    InputError
        If there is no round, or one is not of that form.

    See Also
    --------
    fit_link_model : Learns from the results so far, through ``found=`` and ``absent=``.
    draw_calibration : Checks the probabilities before any test is made.

    Examples
    --------
    >>> model = nxm.fit_link_model(nxm.planted_multilayer_graph(40, 2, 2, seed=1), 0, seed=0)
    >>> links = model.top(10)
    >>> figure = nxm.draw_screen([(model, links[:3], links[3:])])
    """
    if isinstance(rounds, LinkModels) or not isinstance(rounds, Iterable):
        raise InputError("rounds must be a list of (model, hits, misses), one for each round")
    rows = [_figures_of(each, level) for each in rounds]
    if not rows:
        raise InputError("there is no round to draw")
    n_tests, n_hits, expected, low, high = np.array(rows).T
    numbers = np.arange(1, len(rows) + 1)

    ax = style.canvas(ax, 7.2, 4.2)
    blue, vermilion = style.COLOURS[0], style.COLOURS[5]
    handles = [
        ax.bar(numbers, n_tests, width=0.7, color=style.LIGHT_GREY),
        ax.bar(numbers, high - low, bottom=low, width=0.4, color=blue, alpha=0.3),
        ax.hlines(expected, numbers - 0.2, numbers + 0.2, color=blue),
        *ax.plot(numbers, n_hits, "o", color=vermilion, clip_on=False),
    ]
    labels = ["pairs tested", f"{100 * level:g}% interval", "expected hits", "real hits"]
    style.add_legend(ax, handles, labels, **style.BESIDE)
    ax.set(xlim=(0.4, len(rows) + 0.6), ylim=(0, 1.05 * max(n_tests.max(), 1)))
    ax.locator_params(integer=True, min_n_ticks=1)
    ax.set(title="Expected and real hits", xlabel="round", ylabel="pairs")
    ax.spines[["top", "right"]].set_visible(False)
    return style.figure_of(ax)


def _figures_of(one_round: Any, level: float) -> tuple[int, int, float, int, int]:
    """Return a round's tests and hits, and the hits expected with their interval."""
    match one_round:
        case (LinkModel() | LinkModels() as model, Iterable() as hits, Iterable() as misses):
            found = list(hits)
            tested = [*found, *misses]
            low, high = model.hits_interval(tested, level)
            return len(tested), len(found), model.expected_hits(tested), low, high
    raise InputError(
        f"each round must be (model, hits, misses), with two lists of pairs, not {one_round!r:.80}"
    )
