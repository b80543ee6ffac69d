"""An analysis as one figure."""

import io
import textwrap
from pathlib import Path
from typing import Any

from .. import drawing
from .._utils.checks import require_extra
from ..drawing.style import GREY
from ..exceptions import InputError
from ..readwrite.writing import replace_file
from ..similarity import layer_similarity
from .analysis import Analysis

_FIGURE_FORMATS = (".png", ".pdf", ".svg")


def check_figure_path(path: Path) -> None:
    if path.suffix.lower() not in _FIGURE_FORMATS:
        raise InputError(f"the figure's name must end in {', '.join(_FIGURE_FORMATS)}: {path}")
    require_extra("matplotlib", "plot")


def write_figure(analysis: Analysis, path: Path, seed: int) -> None:
    """Draw the layers and, beside them, two of the answers."""
    from matplotlib.figure import Figure

    answers = analysis.answers
    plots: dict[str, Any] = {
        "similar": lambda _, ax: drawing.draw_similarity(
            layer_similarity(analysis.tensor, seed=seed), ax=ax
        ),
        "keep": drawing.draw_coverage,
        "groups": drawing.draw_groups,
        "pairs": drawing.draw_comparison,
        "verdict": drawing.draw_null_distribution,
    }
    panels = [(draw, answers[name]) for name, draw in plots.items() if name in answers][:2]
    figure = Figure(figsize=(15, 9))
    figure.set_layout_engine("constrained", h_pad=0.1, w_pad=0.08)
    grid = figure.add_gridspec(max(len(panels), 1), 2, width_ratios=(4, 3))

    def axes(place: Any) -> Any:
        return figure.add_subfigure(place).subplots()

    links: dict[Any, list[Any]] = {}
    if "links" in answers and not answers["links"].is_forecast:
        for record in answers["links"].records:
            links.setdefault(record["layer"], []).append(
                (record["source"], record["target"], record["score"])
            )
    drawing.draw_layers(
        analysis.tensor,
        communities=answers.get("communities"),
        links=links,
        seed=seed,
        ax=axes(grid[:, 0] if panels else grid[:, :]),
    )
    for row, (draw, answer) in enumerate(panels):
        draw(answer, ax=axes(grid[row, 1]))
    subject = analysis.network.describe()
    if analysis.is_generated:
        subject = f"A generated survey of an imaginary institute: {subject}"
    if "verdict" in answers:
        figure.suptitle(textwrap.fill(answers["verdict"].summary, 125), fontsize=14)
        figure.supxlabel(subject, fontsize=10, color=GREY)
    else:
        figure.suptitle(subject, fontsize=14)
    _save(figure, path)


def write_forest(answers: dict[str, Any], path: Path) -> None:
    """Draw a study's answers, one below the other."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.6 * len(answers)), layout="constrained")
    for answer, ax in zip(
        answers.values(), figure.subplots(len(answers), squeeze=False).ravel(), strict=True
    ):
        drawing.draw_forest(answer, n=12, ax=ax)
    _save(figure, path)


def _save(figure: Any, path: Path) -> None:
    content = io.BytesIO()
    figure.savefig(content, format=path.suffix[1:].lower(), dpi=120)
    replace_file(path, content.getvalue())
