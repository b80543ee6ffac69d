"""Matrices as heat maps: how layers compare, and the factors of an NNTuck fit."""

from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._data.layers import layer_positions
from .._utils.arrays import shares
from .._utils.checks import one_or_many
from ..dependence import LayerComparison
from ..exceptions import InputError
from ..link_prediction import Comparison, Evaluation
from ..nntuck import NNTuckFit
from ..similarity import LayerSimilarity
from . import style
from .links import draw_predictors

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_CORES = 12
_POINTS_PER_NUMBER = 24


def draw_similarity(
    similarity: LayerSimilarity,
    *,
    cluster: bool = True,
    layers: Iterable[Hashable] | None = None,
    ax: "Axes | None" = None,
) -> "Figure":
    """Draw the similarity of each two layers as a heat map.

    The diagonal is left blank, so that the colours span the values that tell something.

    Parameters
    ----------
    similarity : LayerSimilarity
        The result of `layer_similarity`.
    cluster : bool
        Put similar layers next to each other.
    layers : iterable of layer names, optional
        By default all or, if their names would not fit, those with the most edges.
    ax : matplotlib Axes, optional
        Where to draw. By default on a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    layer_similarity : Makes the result.
    draw_groups : The layers as a dendrogram.

    Examples
    --------
    >>> figure = nxm.draw_similarity(nxm.layer_similarity([nx.path_graph(4), nx.cycle_graph(4)]))
    """
    style.require_result(similarity, LayerSimilarity, "layer_similarity")
    ax, shown = _square_canvas(ax, similarity.layers, layers, similarity._sizes)
    if cluster:
        shown = _clustered(1 - similarity.matrix, shown)
    values = np.where(np.eye(len(shown)), np.nan, similarity.matrix[np.ix_(shown, shown)])
    names = [similarity.layers[i] for i in shown]
    _heat_map(ax, values, names, names, "similarity", aspect="equal")
    ax.set_title(f"Layer similarity ({similarity.method}){_part(shown, similarity.layers, layers)}")
    return style.figure_of(ax)


def draw_comparison(
    comparison: LayerComparison | Comparison | Evaluation,
    *,
    layers: Iterable[Hashable] | None = None,
    ax: "Axes | None" = None,
) -> "Figure":
    """Draw a comparison of layers, or of predictors.

    For layers it shows how far each two differ, and those that do not, at the test's level, are
    grey. For predictors it shows each one's AUC and precision, with their standard deviations.

    Parameters
    ----------
    comparison : LayerComparison, Comparison or Evaluation
        The result of `compare_layers` or of `evaluate_link_prediction`.
    layers : iterable of layer names, optional
        By default all or, if their names would not fit, those with the most edges.
    ax : matplotlib Axes, optional
        Where to draw. By default on a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    compare_layers : Tests each two layers.
    evaluate_link_prediction : Compares predictors.
    draw_roc : The curves behind their AUC.

    Examples
    --------
    >>> M = nxm.planted_multilayer_graph(90, 4, 3, model="dependent", seed=1)
    >>> figure = nxm.draw_comparison(nxm.compare_layers(M, seed=0))
    """
    if isinstance(comparison, Comparison | Evaluation):
        if layers is not None:
            raise InputError("layers= applies to a comparison of layers, not of predictors")
        return draw_predictors(comparison, ax)
    style.require_result(
        comparison, LayerComparison, "compare_layers or nxm.evaluate_link_prediction"
    )
    ax, shown = _square_canvas(ax, comparison.layers, layers, comparison._sizes)
    shown = _clustered(comparison.effects, shown)
    among = np.ix_(shown, shown)
    names = [comparison.layers[i] for i in shown]
    values = np.where(
        comparison.pvalues[among] <= comparison._alpha, comparison.effects[among], np.nan
    )
    ax.set_facecolor(style.LIGHT_GREY)
    _heat_map(
        ax,
        values,
        names,
        names,
        f"effect; grey if adjusted p > {comparison._alpha:g}",
        aspect="equal",
        vmin=0,
        vmax=1,
    )
    ax.set_title(f"Which layers differ{_part(shown, comparison.layers, layers)}")
    return style.figure_of(ax)


def draw_layer_membership(
    fit: NNTuckFit, *, layers: Iterable[Hashable] | None = None, ax: "Axes | None" = None
) -> "Figure":
    """Draw the layer factor Y of a fit: the share of each layer that follows each pattern.

    Parameters
    ----------
    fit : NNTuckFit
        The result of `fit_nntuck`.
    layers : iterable of layer names, optional
        By default all or, if their names would not fit, those with the most edges.
    ax : matplotlib Axes, optional
        Where to draw. By default on a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    fit_nntuck : Makes the fit.
    draw_cores : What the patterns are.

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
    shown = _shown(fit.layers, layers, fit._tensor.layer_sizes(), style.size_in_points(ax)[1])
    shown = shown[np.lexsort((-Y[shown].max(axis=1), Y[shown].argmax(axis=1)))]
    patterns = np.sort(shown) if fit.model == "independent" else np.arange(C)
    names = [fit.layers[i] for i in shown]
    values = Y[np.ix_(shown, patterns)]
    _heat_map(ax, values, names, list(patterns + 1), "share", aspect="auto", vmin=0, vmax=1)
    note = 'pattern\n(model="dependent" mixes them)' if fit.model != "dependent" else "pattern"
    ax.set(title=f"Layer factor Y{_part(shown, fit.layers, layers)}", xlabel=note)
    return style.figure_of(ax)


def draw_cores(
    fit: NNTuckFit, *, layers: Iterable[Hashable] | None = None, ax: "Axes | None" = None
) -> "Figure":
    """Draw the cores of a fit: the share of edges that runs from each community to each other.

    Parameters
    ----------
    fit : NNTuckFit
        The result of `fit_nntuck`.
    layers : iterable of layer names, optional
        Draw the W of these layers. By default the cores G, or the 12 that hold the most edges.
    ax : matplotlib Axes, optional
        Where to draw. By default on a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    fit_nntuck : Makes the fit.
    draw_layer_membership : Which layers follow each core.

    Examples
    --------
    >>> figure = nxm.draw_cores(nxm.fit_nntuck(nxm.planted_multilayer_graph(60, 2, 3), 3))
    """
    style.require_result(fit, NNTuckFit, "fit_nntuck")
    names, cores = _named_cores(fit, layers)
    cores = shares(cores, axis=(1, 2))
    K = fit.n_communities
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


def _square_canvas(
    ax: "Axes | None", names: Sequence[Hashable], wanted: Any, sizes: np.ndarray
) -> tuple["Axes", np.ndarray]:
    wanted = None if wanted is None else one_or_many(wanted, names)
    side = float(np.clip(3 + 0.3 * len(wanted or names), 4, 10))
    ax = style.canvas(ax, side + 1, side)
    return ax, _shown(names, wanted, sizes, min(_map_size(ax, names, is_square=True)))


def _shown(names: Sequence[Hashable], wanted: Any, sizes: np.ndarray, points: float) -> np.ndarray:
    """Return the positions of the `wanted` layers, or of as many large ones as can be named."""
    if wanted is None:
        return np.sort(np.argsort(-sizes, kind="stable")[: max(2, int(points / style.LINE))])
    if not (positions := layer_positions(wanted, names)):
        raise InputError("layers names no layer to draw")
    return np.array(positions)


def _part(shown: np.ndarray, names: Sequence[Hashable], wanted: Any) -> str:
    is_cut = wanted is None and len(shown) < len(names)
    return f"\nthe {len(shown)} largest of {len(names):,} layers" * is_cut


def _clustered(distances: np.ndarray, shown: np.ndarray) -> np.ndarray:
    from scipy.cluster.hierarchy import leaves_list, linkage

    n = len(shown)
    if n < 3:
        return shown
    among = np.nan_to_num(distances[np.ix_(shown, shown)], nan=1)
    lengths = np.maximum(among + among.T, 0)[np.triu_indices(n, 1)]
    return shown[leaves_list(linkage(lengths, "average", optimal_ordering=n <= 500))]


def _map_size(ax: "Axes", rows: Sequence[Hashable], is_square: bool) -> tuple[float, float]:
    """Return the points that are left for a map, once the labels and the colour bar have room."""
    margin = 0.6 * style.SMALL * max(len(style.shortened(name)) for name in rows)
    width, height = style.size_in_points(ax)
    width = max(0.9 * width - margin, 0.3 * width)
    if is_square:
        width = height = min(width, max(height - margin, 0.3 * height))
    return width, height


def _heat_map(
    ax: "Axes",
    values: np.ndarray,
    rows: Sequence[Hashable],
    columns: Sequence[Hashable],
    meaning: str,
    **options: Any,
) -> None:
    image: Any = ax.imshow(values, cmap="viridis", interpolation="nearest", **options)
    width, height = _map_size(ax, rows, is_square=options["aspect"] == "equal")
    style.label_ticks(ax.xaxis, columns, width)
    style.label_ticks(ax.yaxis, rows, height)
    ax.figure.colorbar(image, ax=ax, shrink=0.7, label=meaning)
    if width / len(columns) >= _POINTS_PER_NUMBER and height / len(rows) >= 1.5 * style.SMALL:
        for row, column in np.argwhere(~np.isnan(values)):
            value = values[row, column]
            ax.text(column, row, f"{value:.2f}", ha="center", va="center", fontsize=style.SMALL,
                    color="black" if image.norm(value) > 0.55 else "white")  # fmt: skip
