"""Which layers belong together, and which to keep."""

from typing import TYPE_CHECKING

import numpy as np

from .._utils.display import counted, percent
from ..dependence import LayerGroups, LayersToKeep
from . import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_LONGEST_NAME = 44


def draw_groups(groups: LayerGroups, *, ax: "Axes | None" = None) -> "Figure":
    """Draw the dendrogram of the layers, with the cut that gives the groups.

    If the names would not fit, the closest layers share a leaf, named after the largest of them.
    Dotted lines lead to layers that the method cannot place, such as those with too few edges.

    Parameters
    ----------
    groups : LayerGroups
        The result of `group_layers`.
    ax : matplotlib Axes, optional
        Where to draw. By default on a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    group_layers : Makes the result.
    draw_similarity : Each two layers, as a heat map.

    Examples
    --------
    >>> M = nxm.planted_multilayer_graph(90, 4, 3, model="dependent", seed=1)
    >>> figure = nxm.draw_groups(nxm.group_layers(M, seed=0))
    """
    style.require_result(groups, LayerGroups, "group_layers")
    L = len(groups.layers)
    n_groups = len(groups.groups)
    tree = groups.linkage.copy()
    # Layers without a distance join last, so far out that the rest would vanish.
    n_undefined = min(L - 1, int(np.sum(np.isfinite(groups.distances).sum(axis=1) < 2)))
    tree[L - 1 - n_undefined :, 2] = 1.2 * (tree[: L - 1 - n_undefined, 2].max(initial=0) or 1)
    ax = style.canvas(ax, 8.5, float(np.clip(1.4 + 0.25 * L, 3, 10)))
    n_leaves = min(L, max(2, int(style.size_in_points(ax)[1] / style.LINE)))
    members = [[layer] for layer in range(L)]
    for a, b in tree[:, :2].astype(int):
        members.append(members[a] + members[b])
    leaves = [len(members) - 1]
    for number in range(len(members) - 1, len(members) - n_leaves, -1):  # undo the last merges
        place = leaves.index(number)
        leaves[place : place + 1] = tree[number - L, :2].astype(int).tolist()

    group_of = {name: number for number, names in enumerate(groups.groups) for name in names}
    merges_in_groups = range(L - n_leaves, L - n_groups)
    drawn = sorted({group_of[groups.layers[members[L + merge][0]]] for merge in merges_in_groups})
    colour_of = dict(zip(drawn, style.distinct_colours(len(drawn)), strict=True))
    at = {leaf: (0.0, float(row)) for row, leaf in enumerate(leaves)}
    for merge in range(L - n_leaves, L - 1):
        (x, y), (other_x, other_y), height = *(at[int(k)] for k in tree[merge, :2]), tree[merge, 2]
        at[L + merge] = height, (y + other_y) / 2
        group = group_of[groups.layers[members[L + merge][0]]]
        colour = colour_of[group] if merge < L - n_groups else style.GREY
        ax.plot(
            [x, height, height, other_x],
            [y, y, other_y, other_y],
            color=colour,
            linewidth=1.4,
            linestyle="-" if merge < L - 1 - n_undefined else ":",
        )
    top = tree[:, 2].max(initial=0) or 1
    cut = np.concatenate([[0], tree[:, 2], [1.1 * top]])[L - n_groups :][:2].mean()
    line = ax.axvline(cut, color="black", linestyle="--", linewidth=1)
    style.add_legend(ax, [line], [f"the cut:\n{counted(n_groups, 'group')}"], **style.BESIDE)

    size_of = dict(zip(groups._tensor.layers, groups._tensor.layer_sizes(), strict=True))
    sizes = [size_of[name] for name in groups.layers]
    names = [
        style.shortened(groups.layers[max(own, key=sizes.__getitem__)], _LONGEST_NAME)
        + f" + {len(own) - 1}" * (len(own) > 1)
        for own in map(members.__getitem__, leaves)
    ]
    ax.set_yticks(range(n_leaves), names, fontsize=style.SMALL, **style.AS_TYPED)
    ax.set(
        xlim=(-0.02 * top, 1.1 * top),
        ylim=(n_leaves - 0.5, -0.5),
        xlabel="mean distance" if groups.method == "ties" else "distance, by Ward's method",
    )
    unclear = "" if groups.is_clear else ": no grouping is clear"
    ax.set_title(f"Groups of layers ({groups.method}){unclear}")
    ax.spines[["top", "right", "left"]].set_visible(False)
    return style.figure_of(ax)


def draw_coverage(kept: LayersToKeep, *, ax: "Axes | None" = None) -> "Figure":
    """Draw the share of all ties that is covered as the layers are added, best first.

    Parameters
    ----------
    kept : LayersToKeep
        The result of `layers_to_keep`.
    ax : matplotlib Axes, optional
        Where to draw. By default on a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    layers_to_keep : Makes the result.
    draw_forest : The same with intervals, for a Study.

    Examples
    --------
    >>> figure = nxm.draw_coverage(nxm.layers_to_keep([nx.cycle_graph(5), nx.star_graph(4)]))
    """
    from matplotlib.patches import Patch

    style.require_result(kept, LayersToKeep, "layers_to_keep")
    L, n_kept = len(kept.table), len(kept.layers)
    ax = style.canvas(ax, 8.5, float(np.clip(1.4 + 0.28 * L, 3, 10)))
    rows = list(kept.table[: max(2, int(style.size_in_points(ax)[1] / (1.1 * style.LINE)))])
    covered = 100 * np.array([row["coverage"] for row in rows])
    places = range(len(rows))
    before = np.append(0, covered[:-1])
    colours = (style.COLOURS[0], style.COLOURS[1], style.LIGHT_GREY)
    ax.barh(places, before, color=colours[2])
    bars = ax.barh(
        places, covered - before, left=before, color=[colours[not row["keep"]] for row in rows]
    )
    ax.bar_label(bars, [percent(share / 100) for share in covered], padding=3, fontsize=style.SMALL)
    names = [style.shortened(row["layer"], _LONGEST_NAME) for row in rows]
    ax.set_yticks(places, names, fontsize=style.SMALL, **style.AS_TYPED)
    labels = "added by a kept layer", "added by a dropped one", "by those above"
    style.add_legend(ax, [Patch(color=colour) for colour in colours], labels, **style.BESIDE)
    ax.set(
        xlim=(0, 114),
        ylim=(len(rows) - 0.5, -0.5),
        xticks=range(0, 101, 25),
        xlabel="% of all ties",
    )
    first = f"; the first {len(rows)} are shown" * (len(rows) < L)
    ax.set_title(f"{n_kept:,} of {counted(L, 'layer')} cover {percent(kept.coverage)}{first}")
    ax.spines[["top", "right"]].set_visible(False)
    return style.figure_of(ax)
