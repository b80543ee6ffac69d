"""Where each layer lies on the page: side by side, or tilted in a stack."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from . import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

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
    (width, height), across, down = style.size_in_points(ax), 1.15, 1.27
    n_columns = style.tile_columns(n, width / across, height / down)
    n_rows = -(-n // n_columns)
    ax.set(xlim=(-0.08, n_columns * across - 0.07), ylim=(-0.08 - (n_rows - 1) * down, 1.2))
    points = min(width / across / n_columns, height / down / n_rows)
    corners = [np.array([i % n_columns * across, -(i // n_columns) * down]) for i in range(n)]
    above = {"ha": "center", "va": "bottom"}
    return [Plane(np.eye(2), c, (c[0] + 0.5, c[1] + 1.06), above, points, points) for c in corners]


def stack_planes(ax: "Axes", n: int) -> list[Plane]:
    (width, height), shape, down = style.size_in_points(ax), np.array([[1, 0], [0.4, 0.36]]), 0.43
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
