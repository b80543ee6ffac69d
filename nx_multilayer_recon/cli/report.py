"""An analysis as text, as JSON, or as one figure."""

import io
import json
import textwrap
from pathlib import Path
from typing import Any

from .. import drawing
from .._utils.checks import require_extra
from .._utils.display import Table, counted, in_words, p_text, printable
from ..exceptions import InputError
from ..graph import MultilayerGraph
from ..readwrite.writing import replace_file
from .analysis import Analysis, LayerAnswers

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
    if analysis.answers:
        parts += _about_layers(analysis.answers)
    model = analysis.model
    links = [(u, v, f"{p:.3f}", model.leading_reason(u, v)) for u, v, p in analysis.links]
    ends = ("from", "to") if network.layers[analysis.layer].is_directed() else ("node", "node")
    parts += _section(
        f"Which links is layer {analysis.layer!r} missing?",
        f"If {100 * model.missing_share:.3g}% of its links are missing, expect "
        f"{model.expected_hits(analysis.links):.1f} of these {len(links):,} to be real. The data "
        f"allow a share of at most {model.missing_share_bound:.0%}; state yours with "
        "--missing-share, which changes the probabilities but not their order."
        if links
        else "None: every pair of nodes is linked already.",
        Table((*ends, "probability", "leading reason"), links),
    )
    return "\n\n".join(parts)


def _about_layers(answers: LayerAnswers) -> list[str]:
    verdict, groups, kept = answers.verdict, answers.groups.groups, answers.kept
    pairs = [row for row in answers.comparison.table if row["p"] <= verdict.alpha]
    patterns = [
        (row["pattern"], f"{row['size']:.0%}", _names(row["layers"])) for row in verdict.patterns
    ]
    n_layers = len(kept.table)
    choice = [
        (
            row["layer"], "keep" if row["keep"] else "drop", f"{row['coverage']:.0%}",
            row["lost"], None if row["auc"] is None else f"{row['auc']:.2f}",
        )
        for row in kept.table[:_MOST_LAYERS_LISTED]
    ]  # fmt: skip
    return [
        *_section(
            "Are the layers redundant, dependent or independent?",
            f"{verdict} A pattern says which communities link to which. The exact test of "
            f"interchangeable layers gives {p_text(verdict.tests[0].pvalue)}.",
            Table(
                ("pattern", "edges", "layers"), patterns[:_MOST_LAYERS_LISTED] * (len(patterns) > 1)
            ),
        ),
        *_section(
            "Which layers differ in more than density?",
            f"{len(pairs):,} of {counted(n_layers * (n_layers - 1) // 2, 'pair')}, allowing for "
            "their number."
            + " An effect runs from 0 to 1, and these are the largest."
            * bool(pairs),
            Table(
                ("layer", "layer", "effect", "most clearly in"),
                [
                    (r["layer"], r["other"], f"{r['effect']:.2f}", r["most clearly in"])
                    for r in pairs[:5]
                ],
            ),
        ),
        *_section(
            "Which layers belong together?",
            "There are no clear groups: each layer stands alone."
            if len(groups) == n_layers
            else f"They form {counted(len(groups), 'group')}.",
            Table(
                ("group", "layers"),
                list(enumerate(map(_names, groups[:_MOST_LAYERS_LISTED]), 1))
                * (len(groups) < n_layers),
            ),
        ),
        *_section(
            "Which layers should be kept?",
            f"The first {len(kept.layers):,} of {n_layers:,} have {kept.coverage:.0%} of all ties. "
            "Dropping a layer loses the ties that no kept layer has, and the AUC tells how well "
            "the kept layers predict it."
            + f" --json lists the other {n_layers - len(choice):,}."
            * (n_layers > len(choice)),
            Table(("layer", "", "ties so far", "lost", "AUC"), choice),
        ),
    ]


def _names(layers: list[Any]) -> str:
    return in_words(layers, most=4 if len(layers) > 6 else 6)


def _layers_as_json(answers: LayerAnswers) -> dict[str, Any]:
    verdict, keys = answers.verdict, ("null", "n_layer_groups", "method", "statistic", "pvalue")
    return {
        "dependence": {
            "model": verdict.model,
            "n_layer_groups": verdict.n_layer_groups,
            "n_communities": verdict.n_communities,
            "summary": str(verdict),
            "differences": verdict.differences,
            "patterns": list(verdict.patterns),
            "tests": [{key: getattr(test, key) for key in keys} for test in verdict.tests],
        },
        "differing_layers": [row for row in answers.comparison.table if row["p"] <= verdict.alpha],
        "groups": answers.groups.groups,
        "layers_to_keep": list(answers.kept.table),
    }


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
    network, model = analysis.network, analysis.model
    report = {
        "network": {
            "nodes": network.number_of_nodes(),
            "layers": list(network.layers),
            "edges": network.number_of_edges(),
            "directed": network.is_directed(),
            "weighted": analysis.is_weighted,
        },
        "similar_layers": analysis.similar_pairs,
        "dependence": None,
        **(_layers_as_json(analysis.answers) if analysis.answers else {}),
        "layer": analysis.layer,
        "missing_share": model.missing_share,
        "missing_share_bound": model.missing_share_bound,
        "expected_hits": model.expected_hits(analysis.links),
        "missing_links": [
            {"source": u, "target": v, "score": p, "reason": model.leading_reason(u, v)}
            for u, v, p in analysis.links
        ],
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

    verdict = analysis.answers and analysis.answers.verdict
    links, place = {analysis.layer: analysis.links}, grid[:, 0] if verdict else grid[:, :]
    drawing.draw_layers(analysis.tensor, links=links, seed=seed, ax=axes(place))
    if verdict:
        drawing.draw_similarity(analysis.similarity, ax=axes(grid[0, 1]))
        drawing.draw_null_distribution(verdict, ax=axes(grid[1, 1]))
    figure.suptitle(
        f"{analysis.network.describe()}\n{textwrap.fill(str(verdict or ''), 150)}", fontsize=11
    )
    content = io.BytesIO()
    figure.savefig(content, format=path.suffix[1:].lower(), dpi=130)
    replace_file(path, content.getvalue())
