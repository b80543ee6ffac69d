"""What all plots share: colours, the canvas, and labels that stay as they were typed."""

import colorsys
import math
from collections.abc import Hashable, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from .._utils.checks import require_extra
from ..exceptions import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# The palette of Okabe and Ito, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442")
MARKERS = ("o", "s", "^", "D", "v")
LINE_STYLES = ("-", "--", "-.", ":")
GREY, LIGHT_GREY = "#777777", "#E4E4E4"
AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}
BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.01, 1)}
SMALL = 8  # points
LINE = 1.35 * SMALL  # the room that a label needs


def distinct_colours(n: int) -> list[Any]:
    """Return `n` colours for thin lines: the palette's or, if it is too short, a circle of hues."""
    if n < len(COLOURS):  # its last one, yellow, is too pale
        return list(COLOURS[:n])
    # Steps of the golden angle keep each hue far from the next.
    return [colorsys.hsv_to_rgb(0.382 * k % 1, 0.85, 0.85 - 0.3 * (k % 2)) for k in range(n)]


def canvas(ax: "Axes | None", width: float, height: float) -> "Axes":
    if ax is not None:
        return ax
    pyplot = require_extra("matplotlib.pyplot", "plot")
    return pyplot.subplots(figsize=(width, height), layout="compressed")[1]


def figure_of(ax: "Axes") -> "Figure":
    return ax.get_figure(root=True)  # type: ignore[return-value]


def size_in_points(ax: "Axes") -> tuple[float, float]:
    return ax.bbox.width * 72 / ax.figure.dpi, ax.bbox.height * 72 / ax.figure.dpi


def require_result(given: object, kind: type | tuple[type, ...], maker: str) -> None:
    if not isinstance(given, kind):
        raise InputError(f"this draws the result of nxm.{maker}, not a {type(given).__name__}")


def shortened(label: Hashable, most: int = 24) -> str:
    """Cut out the middle, since related names often share their start or their end."""
    text = " ".join(str(label).split())
    tail = most // 3
    return text if len(text) <= most else f"{text[: most - tail - 1]}…{text[len(text) - tail :]}"


def told_apart(labels: Sequence[Hashable], most: int = 24) -> list[str]:
    """Shorten names. Long ones first lose the words that they all begin with, as questions do."""
    texts = [str(label) for label in labels]
    by_place = zip(*(text.split()[:-1] for text in texts), strict=False)
    shared = len(list(takewhile(lambda words: len(set(words)) == 1, by_place)))
    if len(texts) > 1 and shared and max(map(len, texts)) > most:
        texts = ["…" + " ".join(text.split()[shared:]) for text in texts]
    return [shortened(text, most) for text in texts]


def label_ticks(axis: Any, labels: Sequence[Hashable], points: float) -> None:
    """Label as many rows or columns as fit into this length, and say if that is not all."""
    step = math.ceil(len(labels) * LINE / points - 1e-9)
    texts = told_apart(labels[::step])
    widest = 0.7 * SMALL * max(map(len, texts))
    is_crowded = axis.axis_name == "x" and widest * len(texts) > 0.9 * points
    ticks = range(0, len(labels), step)
    axis.set_ticks(ticks, texts, fontsize=SMALL, rotation=90 * is_crowded, **AS_TYPED)
    if step > 1:
        axis.set_label_text(f"one in {step} of {len(labels):,} is named", fontsize=SMALL)


def add_legend(ax: "Axes", handles: Sequence[Any], labels: Sequence[str], **options: Any) -> None:
    for text in ax.legend(handles, labels, frameon=False, fontsize=SMALL, **options).get_texts():
        text.update(AS_TYPED)


def tile_columns(n_tiles: int, width: float, height: float) -> int:
    """Return the number of columns in which square tiles come out largest."""
    return max(range(1, n_tiles + 1), key=lambda n: min(width / n, height / -(-n_tiles // n)))


def grid_inches(n_tiles: int, tile: float) -> tuple[float, float]:
    columns = n_tiles if n_tiles <= 3 else math.ceil(math.sqrt(n_tiles))
    return columns * tile, math.ceil(n_tiles / columns) * tile * 1.1 + 0.4
