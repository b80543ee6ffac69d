"""Where each layer lies on the page: side by side, or tilted in a stack."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from . import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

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
