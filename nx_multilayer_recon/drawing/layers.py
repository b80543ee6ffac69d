"""The layers of a network on one shared layout, side by side or as a stack."""

import textwrap
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import TYPE_CHECKING, Any

import numpy as np

from .._data.conversion import to_tensor
from .._data.layers import layer_positions
from .._data.nodes import MISSING_MARKS
from .._data.pairs import LayerPairs
from .._data.tensor import Tensor
from .._utils.checks import one_of
from .._utils.seeds import Seed, steady_seed
from ..communities import Communities
from ..exceptions import InputError
from ..graph import Network
from . import style
from .layout import community_numbers, found_numbers, named_groups, node_positions

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_LAYERS = {"panels": 12, "stack": 9}
_MOST_NODES = 5000
_MOST_EDGES = 50_000  # in a layer: more would only paint it solid
_MOST_ARROWS = 300
_MOST_IN_KEY = 14
_MOST_ALL_NAMED = 30  # nodes: with more, a layer names only those with an edge in it

_MOST_NAMES = 60  # in a layer: more would hide its edges
_FRAME = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * 1.1 - 0.05


@dataclass(frozen=True)
class Plane:
    """Where the unit square of one layer lies on the page, and where its name goes."""

    shape: np.ndarray
    corner: np.ndarray
    name_at: tuple[float, float]
    alignment: dict[str, Any]
    points: float  # the side of a square of the same area
    name_points: float  # the room for its name

    def place(self, xy: np.ndarray) -> np.ndarray:
        return xy @ self.shape + self.corner


def draw_layers(
    M: Network,
    *,
    kind: str = "panels",
    layers: Iterable[Hashable] | None = None,
    pos: Mapping[Hashable, Any] | Callable[..., Any] | str | None = None,
    communities: Any = None,
    links: Mapping[Hashable, Iterable[Sequence[Any]]] | None = None,
    with_labels: bool = False,
    seed: Seed = None,
    ax: "Axes | None" = None,
) -> "Figure":
    """Draw layers with each node in the same place. A node without edges in a layer is a speck.

    Parameters
    ----------
    M : multilayer network
        Of more than 5,000 nodes, those with the most edges are drawn, and the title says so.
    kind : {"panels", "stack"}
        Side by side, or tilted one above the other.
    layers : iterable of layer names, optional
        By default all, or the 12 with the most edges (9 in a stack) and those in `links`,
        in the order of their times if they have any.
    pos : dict of node to (x, y), function or str, optional
        Positions, a layout such as ``nx.spring_layout``, or its name, such as "spring". A layout
        gets the merged layers. By default a force-directed one of our own.
    communities : Communities, NNTuckFit, iterable of sets, dict of node to group, or str, optional
        What colours the nodes. A str names a node attribute. By default the Louvain communities
        of the merged layers. A node without a value is grey. Communities that were found with
        ``by=`` colour each layer with its own.
    links : dict of layer name to links, optional
        Pairs to draw dashed, such as the result of `top_links`.
    with_labels : bool
        Name the nodes. Where names would overlap, the ends of `links` and then the nodes with the
        most edges in the layer keep theirs.
    seed : int, optional
        For the layout and the Louvain communities. No seed means 0.
    ax : matplotlib Axes, optional
        Where to draw. By default on a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    draw_communities : The layers as matrices, sorted by community.
    top_links : Links to draw dashed.

    Examples
    --------
    >>> M = {"seen": nx.path_graph(4), "other": nx.cycle_graph(4)}
    >>> figure = nxm.draw_layers(M, links={"seen": nxm.top_links(M, 1, layer="seen")})
    """
    one_of("kind", kind, _MOST_LAYERS)
    attribute = communities if isinstance(communities, str) else None
    tensor = to_tensor(M, attributes=attribute).unweighted()
    root = steady_seed(seed)
    dashed = _dashed_links(tensor, links)
    shown = shown_layers(tensor, layers, list(dashed), _MOST_LAYERS[kind])
    if not tensor.n_nodes or not shown:
        raise InputError("there is nothing to draw: it takes a node and a layer")
    merged = tensor.weighted_sum(np.ones(tensor.n_layers))
    degree = (merged + merged.T).sum(axis=0)
    for ends in dashed.values():
        degree[ends] = np.inf
    nodes = np.sort(np.argsort(-degree, kind="stable")[:_MOST_NODES])
    xy = np.full((tensor.n_nodes, 2), np.nan)
    labels = tensor.nodes.labels
    xy[nodes] = node_positions(pos, merged[nodes][:, nodes], [labels[i] for i in nodes], root)
    groups = named_groups(communities, tensor.nodes)
    unknown = [name for name in MISSING_MARKS if groups and groups.pop(name, None)]
    community = community_numbers(
        communities if groups is None else groups.values(), tensor, merged, root
    )
    unknown = unknown or ["no value"] * bool((community[nodes] < 0).any())
    if groups is not None:
        community[community >= _MOST_IN_KEY] = -1

    n = len(shown)
    size = style.grid_inches(n, max(3, 6 / n**0.5)) if kind == "panels" else (6.5, 1.25 * n + 0.3)
    ax = style.canvas(ax, *np.multiply(size, 1.7 if with_labels else 1))
    planes = (panel_planes if kind == "panels" else stack_planes)(ax, n)
    edges = [np.column_stack(LayerPairs(tensor, layer).edges) for layer in shown]
    sizes = [len(ends) for ends in edges]
    is_crowded = False
    for layer, plane, ends in zip(shown, planes, edges, strict=True):
        at = plane.place(xy)
        if isinstance(communities, Communities) and communities.by:
            community = found_numbers(communities, tensor.nodes, tensor.layers[layer])
        draw_frame(ax, plane, tensor.layers[layer])
        _draw_edges(ax, plane, at[ends], tensor.layer_is_directed[layer], sizes)
        _draw_nodes(ax, plane, at[nodes], community[nodes], np.isin(nodes, ends))
        if layer in dashed:
            _add_lines(ax, at[dashed[layer]], color="black", linestyle="--", linewidth=1, zorder=3)
            if tensor.layer_is_directed[layer]:
                _add_arrowheads(ax, plane, at[dashed[layer]], color="black", zorder=3)
        if with_labels:
            rank = np.bincount(ends.ravel(), minlength=len(xy))
            rank[dashed.get(layer, [])] += len(ends) + 1
            order = nodes[np.argsort(-rank[nodes], kind="stable")]
            order = order[rank[order] > 0] if len(nodes) > _MOST_ALL_NAMED else order
            is_crowded |= add_names(ax, plane, at[order], [labels[i] for i in order])
    is_unfounded = isinstance(communities, Communities) and not communities.n_communities
    notes = [
        f"{n} of {tensor.n_layers:,} layers" * (n < tensor.n_layers),
        f"the {len(nodes):,} best linked of {tensor.n_nodes:,} nodes" * (len(nodes) < len(xy)),
        "colours are communities" * (groups is None and not is_unfounded),
        "names that would overlap are left out" * is_crowded,
        "predicted links are dashed" * bool(dashed),
    ]
    if groups is not None:
        _add_key(ax, list(groups), unknown)
    title = textwrap.fill("; ".join(filter(None, notes)), int(style.size_in_points(ax)[0] / 4.8))
    ax.set_title(title, fontsize=style.SMALL + 1, color=style.GREY)
    ax.set_aspect("equal")
    ax.set_axis_off()
    return style.figure_of(ax)


def _dashed_links(tensor: Tensor, links: Any) -> dict[int, np.ndarray]:
    if not isinstance(links, Mapping | None):
        raise InputError("links must say which layer they are in, as in links={layer: links}")
    return {
        tensor.layer_position(name): tensor.nodes.positions(
            node for link in pairs for node in link[:2]
        ).reshape(-1, 2)
        for name, pairs in (links or {}).items()
    }


def shown_layers(tensor: Tensor, names: Any, needed: list[int], most: int) -> list[int]:
    if names is not None:
        return layer_positions(names, tensor.layers)
    by_size = np.argsort(-tensor.layer_sizes(), kind="stable")
    shown = sorted(list(dict.fromkeys([*needed, *by_size.tolist()]))[: max(most, len(needed))])
    if not tensor.times:
        return shown
    steps = tensor.timeline()
    return sorted(shown, key=lambda layer: steps.get(layer, np.inf))


def _draw_edges(
    ax: "Axes", plane: Plane, segments: np.ndarray, directed: bool, sizes: list[int]
) -> None:
    """An edge looks the same in all layers, whose `sizes` are given, so more ink is more edges."""
    segments = segments[~np.isnan(segments).any(axis=(1, 2))]
    stride = 1 + max(sizes) // _MOST_EDGES
    crowding = np.sqrt(np.mean(sizes) / stride + 1) / plane.points
    opacity = float(np.clip(0.04 / crowding, 0.04, 0.8))
    width = float(np.clip(0.06 / crowding, 0.3, 1))
    ink: dict[str, Any] = {"color": "#666666", "zorder": 1.5}
    _add_lines(ax, segments[::stride], linewidth=width, alpha=opacity, **ink)
    if directed and max(sizes) <= _MOST_ARROWS:
        _add_arrowheads(ax, plane, segments, alpha=max(opacity, 0.7), **ink)


def _add_arrowheads(ax: "Axes", plane: Plane, segments: np.ndarray, **look: Any) -> None:
    if 0 < len(segments) <= _MOST_ARROWS:
        way = segments[:, 1] - segments[:, 0]
        inches = min(plane.points / 2400, 0.12)
        heading = way / (np.hypot(*way.T)[:, None] + 1e-12)
        ax.quiver(*(segments[:, 0] + 0.75 * way).T, *heading.T, pivot="tip", units="inches",
                  width=inches / 5, scale=1 / inches, **look)  # fmt: skip


def _add_key(ax: "Axes", names: list[Hashable], unknown: list[str]) -> None:
    labels = [style.shortened(name) for name in names[:_MOST_IN_KEY]]
    looks = list(islice(product(style.MARKERS, style.COLOURS), len(labels)))
    rest = ["other"] * (len(names) > len(labels)) + unknown
    if rest:
        labels = [*labels, " or ".join(rest)]
        looks = [*looks, (style.MARKERS[0], style.GREY)]
    handles = [ax.scatter([], [], 30, colour, marker=marker) for marker, colour in looks]
    style.add_legend(ax, handles, labels, **style.BESIDE)


def _add_lines(ax: "Axes", segments: np.ndarray, **look: Any) -> None:
    from matplotlib.collections import LineCollection

    ax.add_collection(LineCollection(list(segments), **look), autolim=False)


def _draw_nodes(
    ax: "Axes", plane: Plane, at: np.ndarray, community: np.ndarray, is_linked: np.ndarray
) -> None:
    area = min(0.09 * plane.points**2 / len(at), 60) * np.where(is_linked, 1, 0.15) + 0.3
    shape, colour = np.divmod(community, len(style.COLOURS))
    is_plain = (community < 0) | (shape >= len(style.MARKERS))
    colours = np.where(is_plain, style.GREY, np.array(style.COLOURS)[colour])
    shape[is_plain] = 0
    for number in np.unique(shape):
        chosen = shape == number
        ax.scatter(at[chosen, 0], at[chosen, 1], area[chosen], colours[chosen], linewidths=0,
                   marker=style.MARKERS[number], zorder=2)  # fmt: skip


def panel_planes(ax: "Axes", n: int) -> list[Plane]:
    width, height = style.size_in_points(ax)
    across = 1.15
    down = 1.27
    n_columns = style.tile_columns(n, width / across, height / down)
    n_rows = -(-n // n_columns)
    ax.set(xlim=(-0.08, n_columns * across - 0.07), ylim=(-0.08 - (n_rows - 1) * down, 1.2))
    points = min(width / across / n_columns, height / down / n_rows)
    corners = [np.array([i % n_columns * across, -(i // n_columns) * down]) for i in range(n)]
    above = {"ha": "center", "va": "bottom"}
    return [Plane(np.eye(2), c, (c[0] + 0.5, c[1] + 1.06), above, points, points) for c in corners]


def stack_planes(ax: "Axes", n: int) -> list[Plane]:
    width, height = style.size_in_points(ax)
    shape = np.array([[1, 0], [0.4, 0.36]])
    down = 0.43
    ax.set(xlim=(-0.6, 1.5), ylim=(-0.04 - (n - 1) * down, 0.4))
    unit = min(width / 2.1, height / (n * down))
    beside = {"ha": "right", "va": "center"}
    return [
        Plane(shape, np.array([0, y]), (-0.03, y + 0.18), beside, 0.6 * unit, 0.55 * unit)
        for y in -down * np.arange(n)
    ]


def draw_frame(ax: "Axes", plane: Plane, name: Hashable) -> None:
    ax.fill(*plane.place(_FRAME).T, facecolor="#F7F7F7", edgecolor="#CCCCCC", linewidth=0.6)
    size = float(np.clip(plane.points / 14, 5, 10))
    text = style.shortened(name, max(6, int(plane.name_points / (0.58 * size))))
    ax.annotate(text, plane.name_at, fontsize=size, **plane.alignment, **style.AS_TYPED)


def add_names(ax: "Axes", plane: Plane, at: np.ndarray, names: Sequence[Hashable]) -> bool:
    """Name points in turn, wherever there is still room. Tell whether any was left out."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.patheffects import withStroke
    from matplotlib.textpath import text_to_path

    size = style.SMALL - 1
    corners = plane.place(_FRAME)
    font = FontProperties(size=size)
    halo = [withStroke(linewidth=2.5, foreground="white")]
    unit = 0.9 * plane.points / abs(np.linalg.det(plane.shape)) ** 0.5  # a key may shrink the page
    low = corners.min(axis=0) * unit
    high = corners.max(axis=0) * unit
    boxes = np.zeros((0, 2, 2))
    for point, name in islice(zip(at * unit, names, strict=True), _MOST_NAMES):
        text = style.shortened(name, 16)
        half = (
            np.array(
                [text_to_path.get_text_width_height_descent(text, font, False)[0] + 3, 1.2 * size]
            )
            / 2
        )
        for side in (1, -1):
            centre = np.clip(point + np.array([0, side * size]), low + half, high - half)
            if not (np.abs(boxes[:, 0] - centre) < boxes[:, 1] + half).all(axis=1).any():
                boxes = np.vstack([boxes, [[centre, half]]])
                ax.annotate(
                    text,
                    centre / unit,
                    ha="center",
                    va="center",
                    fontsize=size,
                    path_effects=halo,
                    zorder=4,
                    **style.AS_TYPED,
                )
                break
    return len(boxes) < len(names)
