"""An analysis as text, as JSON, or as one figure."""

import io
import json
import textwrap
from pathlib import Path
from typing import Any

from .. import drawing
from .._utils.checks import require_extra
from .._utils.display import Table, p_text, printable
from ..exceptions import InputError
from ..graph import MultilayerGraph
from ..readwrite.files import replace_file
from .analysis import Analysis

_FIGURE_FORMATS = (".png", ".pdf", ".svg")
_MOST_LAYERS_LISTED = 15


def as_text(analysis: Analysis) -> str:
    network = analysis.network
    subject = (
        "No file given, so this is a generated network" if analysis.is_generated else "Network"
    )
    parts = [f"{subject}: {network.describe()}."]
    parts[0] += "\n" + _wrapped(f"Edges by layer: {_sizes(network)}.")
    edges = (edge for G in network.layers.values() for edge in G.edges(data="weight", default=1))
    if not (analysis.is_weighted or analysis.is_generated) and any(w != 1 for *_, w in edges):
        parts[0] += "\n  Each edge counts once; pass --weighted to use the weights."
    if analysis.similar_pairs:
        rows = [
            (*pair["layers"], *(f"{value:.2f}" for value in list(pair.values())[1:]))
            for pair in analysis.similar_pairs
        ]
        parts += _section(
            "Which layers are alike?",
            "SimHash asks if the same nodes are central, and Jaccard if the edges are the same. "
            "Only what lies above chance is a sign that two layers are related.",
            Table(("layer", "layer", "SimHash", "by chance", "Jaccard", "by chance"), rows),
        )
    if analysis.verdict:
        parts += _section(
            "Are the layers redundant, dependent or independent?",
            f"{analysis.verdict} K is the number of communities, and a pattern says which of them "
            "link to which. The test of one pattern for all layers gives "
            f"{p_text(analysis.verdict.tests[0].pvalue)}.",
        )
    links = [(u, v, f"{score:.3f}") for u, v, score in analysis.links]
    ends = ("from", "to") if network.layers[analysis.layer].is_directed() else ("node", "node")
    parts += _section(
        f"Which links is layer {analysis.layer!r} missing?",
        "Likeliest first. Scores rank the pairs, and are not probabilities."
        if links
        else "None: every pair of nodes is linked already.",
        Table((*ends, "score"), links),
    )
    return "\n\n".join(parts)


def _sizes(network: MultilayerGraph) -> str:
    sizes = [f"{name} ({G.number_of_edges():,})" for name, G in network.layers.items()]
    more = len(sizes) - _MOST_LAYERS_LISTED
    return ", ".join(sizes[:_MOST_LAYERS_LISTED]) + f" and {more} more" * (more > 0)


def _section(question: str, answer: str, table: Table | None = None) -> list[str]:
    below = [textwrap.indent(str(table), "  ")] if table else []
    return [f"{question}\n{_wrapped(answer)}", *below]


def _wrapped(text: str) -> str:
    return textwrap.fill(printable(text), 88, initial_indent="  ", subsequent_indent="  ")


def as_json(analysis: Analysis) -> str:
    network, verdict = analysis.network, analysis.verdict
    report = {
        "network": {
            "nodes": network.number_of_nodes(),
            "layers": list(network.layers),
            "edges": network.number_of_edges(),
            "directed": network.is_directed(),
            "weighted": analysis.is_weighted,
        },
        "similar_layers": analysis.similar_pairs,
        "dependence": verdict
        and {
            "model": verdict.model,
            "n_layer_groups": verdict.n_layer_groups,
            "n_communities": verdict.n_communities,
            "summary": str(verdict),
            "tests": [
                {key: getattr(t, key) for key in ("null", "n_layer_groups", "statistic", "pvalue")}
                for t in verdict.tests
            ],
        },
        "layer": analysis.layer,
        "missing_links": [{"source": u, "target": v, "score": s} for u, v, s in analysis.links],
    }
    return json.dumps(report, indent=2)


def check_figure_path(path: Path) -> None:
    if path.suffix.lower() not in _FIGURE_FORMATS:
        raise InputError(f"the figure's name must end in {', '.join(_FIGURE_FORMATS)}: {path}")
    require_extra("matplotlib", "plot")


def write_figure(analysis: Analysis, path: Path, seed: int) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(14, 8), layout="constrained")
    grid = figure.add_gridspec(2, 2, width_ratios=(4, 3), height_ratios=(5, 2))

    def axes(place: Any) -> Any:
        return figure.add_subfigure(place).subplots()

    links, place = {analysis.layer: analysis.links}, grid[:, 0] if analysis.verdict else grid[:, :]
    drawing.draw_layers(analysis.tensor, links=links, seed=seed, ax=axes(place))
    if analysis.verdict:
        drawing.draw_similarity(analysis.shared_edges, ax=axes(grid[0, 1]))
        drawing.draw_null_distribution(analysis.verdict, ax=axes(grid[1, 1]))
    figure.suptitle(f"{analysis.network.describe()}\n{analysis.verdict or ''}", fontsize=11)
    content = io.BytesIO()
    figure.savefig(content, format=path.suffix[1:].lower(), dpi=130)
    replace_file(path, content.getvalue())
