"""Whether a screen's rounds found what its models expected."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..exceptions import InputError
from ..link_prediction import LinkModel, LinkModels
from . import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Pairs = Iterable[Sequence[Any]]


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
