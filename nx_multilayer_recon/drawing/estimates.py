"""Estimates with their uncertainty: a study's forest plot, and predicted against true weights."""

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np

from .._utils.checks import whole_number
from ..studies.mapping import OfStudy
from ..weights import WeightModel
from . import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_POINTS = 5000


def draw_forest(result: Any, n: int = 20, *, ax: "Axes | None" = None) -> "Figure":
    """Draw a pooled answer: each row's estimate and interval, among the single networks' values.

    Parameters
    ----------
    result : result for a Study
        Such as that of ``layers_to_keep(study)`` or ``shared_ties(study)``.
    n : int
        How many rows to draw, from the top of the result's table.
    ax : matplotlib Axes, optional
        Where to draw. By default on a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    Study : Many networks with the same layers.
    read_study : Reads them from files.

    Examples
    --------
    >>> study = nxm.Study([nxm.planted_multilayer_graph(40, 3, 2, seed=seed) for seed in range(5)])
    >>> figure = nxm.draw_forest(nxm.layers_to_keep(study))
    """
    style.require_result(result, OfStudy, "layers_to_keep(study), or another result for a Study")
    forest = result._forest
    pooled = forest.pooled[: whole_number("n", n)]
    rows = np.arange(len(pooled.estimate))
    ax = style.canvas(ax, 7.5, 1.7 + 0.32 * len(rows))
    offsets = np.linspace(-0.28, 0.28, len(pooled.by_network))[:, None]
    dots = ax.plot(
        pooled.by_network.ravel(),
        (rows + offsets).ravel(),
        ".",
        color=style.GREY,
        alpha=0.45,
        markersize=3,
    )
    interval = ax.hlines(
        rows, pooled.low, pooled.high, color=style.COLOURS[0], linewidth=2, zorder=3
    )
    estimate = ax.plot(pooled.estimate, rows, "D", color=style.COLOURS[0], markersize=4, zorder=4)
    if forest.reference is not None:
        ax.axvline(forest.reference, color="black", linewidth=0.6)
    if forest.is_logarithmic and (pooled.estimate > 0).any():
        ax.set_xscale("log")
    ax.set_yticks(
        rows,
        [style.shortened(label, 44) for label in forest.labels[:n]],
        fontsize=style.SMALL,
        **style.AS_TYPED,
    )
    ax.set_ylim(max(len(rows), 1) - 0.5, -0.5)
    if not np.isfinite(pooled.estimate).any():
        ax.text(0.5, 0.5, "nothing could be estimated", ha="center", transform=ax.transAxes)
    ax.set_xlabel(forest.measure, **style.AS_TYPED)
    shown = (
        f" (the first {len(rows)} of {len(forest.labels):,} rows)"
        if len(rows) < len(forest.labels)
        else ""
    )
    ax.set_title(textwrap.fill(forest.title + shown, 60), **style.AS_TYPED)
    style.add_legend(
        ax,
        [*estimate, interval, *dots],
        ["pooled", f"{100 * pooled.level:g}% interval", "one network"],
        **style.BESIDE,
    )
    ax.spines[["top", "right"]].set_visible(False)
    return style.figure_of(ax)


def draw_weights(model: WeightModel, *, ax: "Axes | None" = None) -> "Figure":
    """Draw the known edges' weights against what was predicted while they were hidden.

    The weights that fell outside their 90% interval have a colour of their own.

    Parameters
    ----------
    model : WeightModel
        The result of `fit_weight_model`.
    ax : matplotlib Axes, optional
        Where to draw. By default on a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    fit_weight_model : Makes the model.
    WeightModel.surprises : The edges that lie furthest from their prediction.

    Examples
    --------
    >>> figure = nxm.draw_weights(nxm.fit_weight_model([nx.les_miserables_graph()], 0, seed=0))
    """
    style.require_result(model, WeightModel, "fit_weight_model")
    stride = -(-len(model.table) // _MOST_POINTS)
    rows = model.table.rows[::stride]
    true, predicted = np.transpose([row[2:] for row in rows])
    is_inside = model._is_within_interval(0.9)[::stride]
    ax = style.canvas(ax, 7, 4.8)
    handles = []
    for chosen, colour in ((is_inside, style.COLOURS[0]), (~is_inside, style.COLOURS[5])):
        handles += ax.loglog(
            predicted[chosen], true[chosen], ".", color=colour, alpha=0.5, markersize=4
        )
    span = [min(true.min(), predicted.min()), max(true.max(), predicted.max())]
    handles += ax.plot(span, span, color="black", linewidth=0.6)
    style.add_legend(
        ax, handles, ["within its 90% interval", "outside it", "as predicted"], **style.BESIDE
    )
    ax.set(xlabel="weight predicted while hidden", ylabel="true weight")
    ax.set_title(
        f"Layer {style.shortened(model.layer, 32)}: off by a median factor of "
        f"{model.median_factor:.2g}",
        **style.AS_TYPED,
    )
    return style.figure_of(ax)
