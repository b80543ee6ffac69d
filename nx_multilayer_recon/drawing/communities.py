"""Communities: as blocks in each layer's adjacency matrix, and as streams through time."""

from collections.abc import Hashable, Iterable
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from .._data.layers import layer_positions
from .._data.pairs import LayerPairs
from .._utils.checks import one_of
from .._utils.display import counted
from ..communities import Communities
from ..exceptions import InputError
from . import style
from .layers import shown_layers
from .layout import found_numbers

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_MATRICES = 12
_MOST_CELLS = 150  # along the side of a matrix
_MOST_SLICES = 30
_MOST_COLOURS = 14
_HALF_BAR = 0.07  # in steps between slices


def draw_communities(
    result: Communities,
    *,
    kind: str | None = None,
    layers: Iterable[Hashable] | None = None,
    ax: "Axes | None" = None,
) -> "Figure":
    """Draw each layer's adjacency matrix sorted by community, or who moves between them in time.

    The first 14 communities have a colour each, and any others are grey. Weights are not shown.

    Parameters
    ----------
    result : Communities
        The result of `find_communities`.
    kind : {"matrices", "alluvial"}, optional
        In a matrix, edges inside a community have its colour, and those between two are black. Of
        more than 150 nodes several share a cell, which is darker the more edges it has. The
        alluvial diagram has a bar for each community in each slice, and bands for the nodes that
        go from one bar to the next. It is the default for ``by="time"``.
    layers : iterable of layer names, optional
        By default all, or the 12 with the most edges. In an alluvial diagram, all that have
        edges, or 30 of them that are evenly spaced.
    ax : matplotlib Axes, optional
        Where to draw. By default on a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    find_communities : Finds what this draws.
    draw_layers : Draws nodes and edges, coloured by ``communities=``.

    Examples
    --------
    >>> M = [nx.planted_partition_graph(3, 15, 0.5, 0.03, seed=seed) for seed in range(2)]
    >>> figure = nxm.draw_communities(nxm.find_communities(M, seed=0))
    """
    style.require_result(result, Communities, "find_communities")
    one_of("kind", kind, (None, "matrices", "alluvial"))
    if kind is None:
        kind = "alluvial" if result.by == "time" and result.n_communities else "matrices"
    tensor = result._tensor
    if layers is not None:
        shown = layer_positions(layers, tensor.layers)
    elif kind == "matrices":
        shown = shown_layers(tensor, None, [], _MOST_MATRICES)
    else:
        slices = np.flatnonzero(tensor.layer_sizes())  # an empty one would cut all bands
        spaced = np.linspace(0, len(slices) - 1, min(len(slices), _MOST_SLICES))
        shown = slices[spaced.round().astype(int)].tolist()
    if not shown:
        raise InputError("layers names no layer to draw")

    ax = (_draw_matrices if kind == "matrices" else _draw_alluvial)(result, shown, ax)
    title = counted(result.n_communities, "community") if result.n_communities else "No communities"
    if len(shown) < tensor.n_layers:
        title += f", in {len(shown):,} of {tensor.n_layers:,} layers"
    ax.set_title(title)
    if result.n_communities:
        _add_key(ax, result.n_communities)
    return style.figure_of(ax)


def _membership(result: Communities, layer: int) -> np.ndarray:
    return found_numbers(result, result._tensor.nodes, result.layers[layer])


def _colours() -> np.ndarray:
    """Return RGB for the first communities, as `draw_layers` has them, and last for all others."""
    from matplotlib.colors import to_rgba_array

    palette = to_rgba_array(style.COLOURS)[:, :3]
    return np.vstack([palette, 0.55 * palette, to_rgba_array(style.GREY)[:, :3]])


def _add_key(ax: "Axes", n_communities: int) -> None:
    from matplotlib.patches import Patch

    labels = [str(number) for number in range(min(n_communities, _MOST_COLOURS))]
    if n_communities > _MOST_COLOURS:
        labels.append(f"{n_communities - _MOST_COLOURS:,} more")
    handles = [Patch(color=colour) for colour in _colours()[: len(labels)]]
    style.add_legend(ax, handles, labels, **style.BESIDE)


def _draw_matrices(result: Communities, shown: list[int], ax: "Axes | None") -> "Axes":
    tensor = result._tensor
    width, height = style.grid_inches(len(shown), max(2.6, 5 / len(shown) ** 0.5))
    ax = style.canvas(ax, width + 0.9, height)
    width, height = style.size_in_points(ax)
    n_columns = style.tile_columns(len(shown), width, height / 1.1)
    n_rows = -(-len(shown) // n_columns)
    points = 0.9 * min(width / n_columns, height / n_rows)
    degree = np.bincount(np.append(tensor.source, tensor.target), minlength=tensor.n_nodes)
    carries = result.layer_table.column("carries")

    community = _membership(result, shown[0])
    for i, layer in enumerate(shown):
        if result.by and i:
            community = _membership(result, layer)
        row, column = divmod(i, n_columns)
        box = (
            (column + 0.03) / n_columns,
            1 - (row + 0.98) / n_rows,
            0.94 / n_columns,
            0.88 / n_rows,
        )
        tile = ax.inset_axes(box)
        image = _matrix_image(LayerPairs(tensor, layer), community, degree)
        tile.imshow(image, interpolation="nearest")
        tile.set(xticks=[], yticks=[])
        name = tensor.layers[layer]
        title = style.shortened(name, max(6, int(points / 5)))
        tile.set_title(title, fontsize=style.SMALL + 1, pad=3, **style.AS_TYPED)
        if result.n_communities and not carries.get(name):
            tile.set_xlabel("not shown to carry them", fontsize=style.SMALL - 1, labelpad=1)
    ax.set_axis_off()
    return ax


def _matrix_image(pairs: LayerPairs, community: np.ndarray, degree: np.ndarray) -> np.ndarray:
    """Return a layer as RGBA cells. Nodes stand by community, and within one by their degree."""
    nodes = np.lexsort((-degree, community, community < 0))
    nodes = nodes[degree[nodes] > 0]
    n_cells = len(nodes)
    if n_cells > _MOST_CELLS:  # few edges need larger cells to be seen
        n_cells = int(np.clip(3 * pairs.n_edges**0.5, _MOST_CELLS // 3, _MOST_CELLS))
    cell = np.zeros(len(degree), int)
    cell[nodes] = np.arange(len(nodes)) * n_cells // len(nodes)
    u, v = pairs.edges
    if not pairs.directed:
        u, v = np.append(u, v), np.append(v, u)
    where = cell[u] * n_cells + cell[v]
    n_edges = np.bincount(where, minlength=n_cells**2)

    # A cell has the mean colour of its edges, and those between communities are black.
    is_inside = (community[u] == community[v]) & (community[u] >= 0)
    shade = np.minimum(community[u[is_inside]], _MOST_COLOURS)
    image = np.zeros((n_cells**2, 4))
    for channel, values in enumerate(_colours().T):
        image[:, channel] = np.bincount(where[is_inside], values[shade], n_cells**2)
    image /= np.maximum(n_edges, 1)[:, None]
    if len(where):
        # Cells hold unequal numbers of nodes, which would show as stripes. Hubs must not pale all.
        size = np.bincount(cell[nodes])
        density = n_edges / np.outer(size, size).ravel()
        image[:, 3] = density / np.quantile(density[where], 0.7)
    return image.clip(0, 1).reshape(n_cells, n_cells, 4)


def _draw_alluvial(result: Communities, shown: list[int], ax: "Axes | None") -> "Axes":
    from matplotlib.collections import PolyCollection

    if result.by is None or not result.n_communities:
        raise InputError(
            'an alluvial diagram needs communities that were found with by="time" or by="layer"'
        )
    ax = style.canvas(ax, min(4 + 0.6 * len(shown), 13), 4.8)
    colours = _colours()
    n_bars = len(colours)
    members = np.array([np.minimum(_membership(result, layer), _MOST_COLOURS) for layer in shown])
    sizes = np.array([np.bincount(own[own >= 0], minlength=n_bars) for own in members])

    # Each community keeps a lane as wide as it ever gets, so only those who move cross over.
    lanes = sizes.max(axis=0) + 0.02 * sizes.sum(axis=1).max() * sizes.any(axis=0)
    tops = np.cumsum(lanes) - (lanes + sizes) / 2
    x, bar = np.nonzero(sizes)
    ax.bar(x, sizes[x, bar], 2 * _HALF_BAR, tops[x, bar], color=colours[bar], zorder=2)

    bands = []
    shades = []
    for step, (before, after) in enumerate(pairwise(members)):
        in_both = (before >= 0) & (after >= 0)
        flows = np.bincount(before[in_both] * n_bars + after[in_both], minlength=n_bars**2)
        flows = flows.reshape(n_bars, n_bars)
        leaves_at = tops[step][:, None] + np.cumsum(flows, axis=1) - flows
        arrives_at = tops[step + 1] + np.cumsum(flows, axis=0) - flows
        for a, b in np.argwhere(flows):
            bands.append(_band(step, leaves_at[a, b], arrives_at[a, b], flows[a, b]))
            shades.append((*colours[a], 0.3 if a == b else 0.75))
    ax.add_collection(PolyCollection(bands, facecolors=shades, linewidths=0))

    names = [result._tensor.layers[layer] for layer in shown]
    style.label_ticks(ax.xaxis, names, style.size_in_points(ax)[0])
    ax.set(xlim=(-0.3, len(shown) - 0.7), ylim=(lanes.sum() + 1, 0), yticks=[])
    ax.set_ylabel(f"nodes (the tallest bar has {sizes.max():,})")
    ax.spines[["top", "right", "left"]].set_visible(False)
    return ax


def _band(step: int, start: float, end: float, width: int) -> np.ndarray:
    """Return the outline of an S-shaped band from one slice's bar to the next one's."""
    along = np.linspace(0, 1, 20)
    x = step + _HALF_BAR + along * (1 - 2 * _HALF_BAR)
    y = start + (end - start) * (1 - np.cos(np.pi * along)) / 2
    return np.column_stack([np.append(x, x[::-1]), np.append(y, y[::-1] + width)])
