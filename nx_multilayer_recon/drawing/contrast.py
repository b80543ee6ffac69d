"""The nodes and pairs in which two groups of layers differ."""

from typing import TYPE_CHECKING

import numpy as np

from .._utils.checks import whole_number
from ..change import LayerContrast
from . import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def draw_contrast(result: LayerContrast, n: int = 10, *, ax: "Axes | None" = None) -> "Figure":
    """Draw the clearest nodes and pairs, each with its value in the first and the second group.

    Parameters
    ----------
    result : LayerContrast
        From `contrast_layers`.
    n : int
        The most nodes, and the most pairs, to show.
    ax : matplotlib Axes, optional
        Where to draw. By default on a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    contrast_layers : Finds them.

    Examples
    --------
    >>> M = [nx.path_graph(4)] * 5 + [nx.cycle_graph(4)] * 5
    >>> figure = nxm.draw_contrast(nxm.contrast_layers(M, range(5), range(5, 10)))
    """
    style.require_result(result, LayerContrast, "contrast_layers")
    n = whole_number("n", n)
    n_rows = min(n, max(len(result.nodes), len(result.pairs), 3))
    ax = style.canvas(ax, 9, 1.4 + 0.28 * n_rows)
    ax.set_axis_off()
    panels = (
        (result.nodes, "nodes", "mean degree or strength", 0.1),
        (result.pairs, "pairs", "share of layers, or mean weight", 0.66),
    )
    for table, name, measure, left in panels:
        panel = ax.inset_axes((left, 0, 0.34, 1))
        rows = table.rows[:n]
        names = [" - ".join(style.shortened(x, 12) for x in row[: table.index]) for row in rows]
        first, second = np.array([row[table.index :][:2] for row in rows]).reshape(-1, 2).T
        places = np.arange(len(rows))
        panel.hlines(places, first, second, color=style.GREY, linewidth=1)
        handles = [
            *panel.plot(first, places, style.MARKERS[0], color=style.COLOURS[0], clip_on=False),
            *panel.plot(second, places, style.MARKERS[1], color=style.COLOURS[5], clip_on=False),
        ]
        panel.set_yticks(places, names, fontsize=style.SMALL, **style.AS_TYPED)
        title = f"{len(rows)} of {len(table):,} {name} that differ"
        if result.pvalue is None:
            title = f"The first {name}, not tested"
        elif not rows:
            title = f"No evidence for any of the {name}"
        panel.set(xlabel=measure, ylim=(n_rows - 0.5, -0.5), xlim=(0, None), title=title)
        panel.spines[["top", "right"]].set_visible(False)
    style.add_legend(panel, handles, ["first", "second"], **style.BESIDE)
    return style.figure_of(ax)
