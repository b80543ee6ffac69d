"""Matrices as heat maps: the similarity of layers, and the factors of an NNTuck fit."""

from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._data.layers import layer_positions
from .._utils.arrays import shares
from .._utils.checks import one_or_many
from ..exceptions import InputError
from ..nntuck import NNTuckFit
from ..similarity import LayerSimilarity
from . import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_CORES = 12
_POINTS_PER_NUMBER = 24


def draw_similarity(
    similarity: LayerSimilarity, *, cluster: bool = True, ax: "Axes | None" = None
) -> "Figure":
    """Draw the result of `layer_similarity`. With `cluster`, similar layers are put together.

    The diagonal is left blank, so that the colours span the values that tell something.

    Examples
    --------
    >>> figure = nxm.draw_similarity(nxm.layer_similarity([nx.path_graph(4), nx.cycle_graph(4)]))
    """
    style.require_result(similarity, LayerSimilarity, "layer_similarity")
    L = len(similarity.layers)
    side = float(np.clip(3 + 0.3 * L, 4, 10))
    ax = style.canvas(ax, side + 1, side)
    closeness = np.nan_to_num(similarity.matrix + similarity.matrix.T) / 2
    order = _clustered(1 - closeness[np.triu_indices(L, 1)], L) if cluster else np.arange(L)
    values = np.where(np.eye(L), np.nan, similarity.matrix)[order][:, order]
    names = [similarity.layers[i] for i in order]
    _heat_map(ax, values, names, names, "similarity", aspect="equal")
    ax.set_title(f"Layer similarity ({similarity.method})")
    return style.figure_of(ax)


def draw_layer_membership(fit: NNTuckFit, *, ax: "Axes | None" = None) -> "Figure":
    """Draw the layer factor Y of a fit: the share of each layer that follows each pattern.

    Examples
    --------
    >>> M = nxm.planted_multilayer_graph(60, 4, 3, model="dependent", seed=1)
    >>> fit = nxm.fit_nntuck(M, 3, model="dependent", n_layer_groups=2, seed=0)
    >>> figure = nxm.draw_layer_membership(fit)
    """
    style.require_result(fit, NNTuckFit, "fit_nntuck")
    Y = shares(fit.layer_membership)
    L, C = Y.shape
    ax = style.canvas(ax, min(3.8 + 0.5 * C, 10), float(np.clip(1.2 + 0.3 * L, 3, 10)))
    order = np.lexsort((-Y.max(axis=1), Y.argmax(axis=1)))
    names = [fit.layers[i] for i in order]
    _heat_map(ax, Y[order], names, range(1, C + 1), "share", aspect="auto", vmin=0, vmax=1)
    ax.set(title="Layer factor Y", xlabel="pattern")
    return style.figure_of(ax)


def draw_cores(
    fit: NNTuckFit, *, layers: Iterable[Hashable] | None = None, ax: "Axes | None" = None
) -> "Figure":
    """Draw the cores of a fit: the share of edges that runs from each community to each other.

    By default it draws the cores G, or the 12 that hold the most edges. With `layers`, it draws
    the W of those layers instead.

    Examples
    --------
    >>> figure = nxm.draw_cores(nxm.fit_nntuck(nxm.planted_multilayer_graph(60, 2, 3), 3))
    """
    style.require_result(fit, NNTuckFit, "fit_nntuck")
    names, cores = _named_cores(fit, layers)
    cores, K = shares(cores, axis=(1, 2)), fit.n_communities
    width, height = style.grid_inches(len(cores), 2.3)
    ax = style.canvas(ax, width + 1.2, height + 0.4)
    width, height = style.size_in_points(ax)
    n_columns = style.tile_columns(len(cores), width, height / 1.1)
    n_rows = -(-len(cores) // n_columns)
    points = 0.7 * min(width / n_columns, height / n_rows)
    for i, (name, core) in enumerate(zip(names, cores, strict=True)):
        row, column = divmod(i, n_columns)
        box = (column + 0.14) / n_columns, 1 - (row + 0.86) / n_rows, 0.8 / n_columns, 0.72 / n_rows
        tile = ax.inset_axes(box)
        image = tile.imshow(core, cmap="viridis", vmin=0, vmax=cores.max() or 1)
        ticks = range(0, K, int(np.ceil(K * 2 * style.SMALL / points)))
        for axis in (tile.xaxis, tile.yaxis):
            axis.set_ticks(ticks, [str(k) for k in ticks], fontsize=style.SMALL - 1)
        title = style.shortened(name, max(6, int(points / 4.4)))
        tile.set_title(title, fontsize=style.SMALL + 1, pad=3, **style.AS_TYPED)
    is_part = layers is None and len(cores) < fit.n_layer_groups
    ax.set_title(f"The {len(cores)} largest of {fit.n_layer_groups} cores" if is_part else "Cores")
    ax.set_axis_off()
    ax.figure.colorbar(image, ax=ax, shrink=0.7, label="share of edges, row to column")
    return style.figure_of(ax)


def _named_cores(fit: NNTuckFit, layers: Any) -> tuple[Sequence[Hashable], np.ndarray]:
    if layers is not None:
        names = one_or_many(layers, fit.layers)
        if not names:
            raise InputError("layers names no layer to draw")
        rows = fit.layer_membership[layer_positions(names, fit.layers)]
        return names, np.einsum("lc,ckm->lkm", rows, fit.core)
    sizes = fit.layer_membership.sum(axis=0) * fit.core.sum(axis=(1, 2))
    shown = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_CORES])
    names = [fit.layers[c] if fit.model == "independent" else f"pattern {c + 1}" for c in shown]
    return names, fit.core[shown]


def _clustered(distances: np.ndarray, n: int) -> np.ndarray:
    from scipy.cluster.hierarchy import leaves_list, linkage

    if n < 3:
        return np.arange(n)
    return leaves_list(linkage(np.maximum(distances, 0), "average", optimal_ordering=n <= 500))


def _heat_map(
    ax: "Axes",
    values: np.ndarray,
    rows: Sequence[Hashable],
    columns: Sequence[Hashable],
    meaning: str,
    **options: Any,
) -> None:
    image: Any = ax.imshow(values, cmap="viridis", interpolation="nearest", **options)
    # The labels and the colour bar will take their room from the map.
    margin = 0.6 * style.SMALL * max(len(style.shortened(name)) for name in rows)
    width, height = style.size_in_points(ax)
    width = max(0.9 * width - margin, 0.3 * width)
    if options["aspect"] == "equal":
        width = height = min(width, max(height - margin, 0.3 * height))
    style.label_ticks(ax.xaxis, columns, width)
    style.label_ticks(ax.yaxis, rows, height)
    ax.figure.colorbar(image, ax=ax, shrink=0.7, label=meaning)
    if width / len(columns) >= _POINTS_PER_NUMBER and height / len(rows) >= 1.5 * style.SMALL:
        for row, column in np.argwhere(~np.isnan(values)):
            value = values[row, column]
            ax.text(column, row, f"{value:.2f}", ha="center", va="center", fontsize=style.SMALL,
                    color="black" if image.norm(value) > 0.55 else "white")  # fmt: skip
