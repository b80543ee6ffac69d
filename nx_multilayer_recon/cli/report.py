"""An analysis as text. Each question gets one plain line, then the details and a table."""

import textwrap
from collections.abc import Callable, Sequence
from typing import Any

from .._utils.display import Table, counted, in_words, p_value, percent, printable
from ..communities import Communities
from ..dependence import DependenceVerdict, LayerComparison, LayerGroups, LayersToKeep
from ..graph import MultilayerGraph
from ..link_prediction import LinkModels
from .analysis import Analysis, Similar
from .example import STORY
from .links import MissingLinks
from .members import community_records
from .reading import how_it_was_read
from .tested import Results

_LEVEL = 0.05
_WHERE_THE_SHARE_IS_FROM = {
    True: "That is the share that you gave.",
    False: "That share is only a default: 20%, or less if the likeliest pairs suggest so. State "
    "yours with --missing-share, which changes the probabilities but not their order.",
}
_VERDICTS = {
    "redundant": "Redundant, as far as these data can tell.",
    "dependent": "They are not redundant, but they may have patterns in common.",
    "independent": "Independent: each layer has a pattern of its own.",
}
_MOST_LAYERS_LISTED = 15
_MOST_COMMUNITIES_LISTED = 10


def as_text(analysis: Analysis) -> str:
    network = analysis.network
    parts = [f"Network: {network.describe()}."]
    if analysis.is_generated:
        parts[0] += "\n" + wrapped(f"No file was given, so this is a generated network. {STORY}")
    parts[0] += "".join("\n" + wrapped(line) for line in how_it_was_read([network]))
    parts[0] += "\n" + wrapped(f"Edges by layer: {_sizes(network)}.")
    edges = (edge for G in network.layers.values() for edge in G.edges(data="weight", default=1))
    if not analysis.is_generated and any(w != 1 for *_, w in edges):
        links = analysis.answers.get("links")
        is_forecast = links is not None and links.is_forecast
        if is_forecast:
            parts[0] += "\n  The forecast counts each edge once, and gives no weights."
        if not analysis.is_weighted and not (is_forecast and len(analysis.answers) == 1):
            parts[0] += "\n  Each edge counts once; pass --weighted to use the weights."
    for question, answer in analysis.answers.items():
        parts += _SECTIONS[question](answer)
    return "\n\n".join(parts)


def _similar(similar: Similar) -> list[str]:
    rows = []
    for pair in similar.pairs:
        layer, other = pair["layers"]
        other = f"{other} (reversed)" if pair["reversed"] else other
        test = f"{pair['shared']:,}", f"{pair['expected']:,.1f}", p_value(pair["pvalue"])
        rows.append((layer, other, *test, f"{pair['jaccard']:.2f}", f"{pair['simhash']:.2f}"))
    is_firm = bool(rows) and similar.pairs[0]["pvalue"] <= _LEVEL
    return section(
        "Which layers are alike?",
        most_alike(rows[0][:2] if is_firm else None),
        f"{similar.shared.summary} Jaccard is the share of their edges that both have, and "
        "SimHash tells if the same nodes are central.",
        Table(("layer", "layer", "shared", "expected", "p", "Jaccard", "SimHash"), rows),
    )


def most_alike(layers: Sequence[Any] | None) -> str:
    if layers is None:
        return "No two are clearly alike in their ties."
    return f"The most alike in their ties are {in_words(layers)}."


def _verdict(verdict: DependenceVerdict) -> list[str]:
    rows = [
        (row["pattern"], f"{row['size']:.0%}", _names(row["layers"])) for row in verdict.patterns
    ]
    return section(
        "Are the layers redundant, dependent or independent?",
        _VERDICTS[verdict.model],
        f"{verdict} A pattern says which communities link to which.",
        Table(("pattern", "edges", "layers"), rows[:_MOST_LAYERS_LISTED]) if rows[1:] else None,
    )


def differing_pairs(comparison: LayerComparison) -> list[dict[str, Any]]:
    return [row for row in comparison.table if row["p"] <= _LEVEL]


def _pairs(comparison: LayerComparison) -> list[str]:
    pairs = differing_pairs(comparison)
    n = len(comparison.layers)
    rows = [(r["layer"], r["other"], f"{r['effect']:.2f}", r["most clearly in"]) for r in pairs[:5]]
    answer, details = "No two clearly do.", ""
    if pairs:
        answer = f"The largest difference is between {in_words(rows[0][:2])}."
        details = " An effect runs from 0 to 1, and these are the largest."
    return section(
        "Which layers differ in more than density?",
        answer,
        f"The test tells apart {len(pairs):,} of {counted(n * (n - 1) // 2, 'pair')}, allowing "
        f"for their number.{details}",
        Table(("layer", "layer", "effect", "most clearly in"), rows),
    )


def _groups(found: LayerGroups) -> list[str]:
    rows = list(enumerate(map(_names, found.groups[:_MOST_LAYERS_LISTED]), 1))
    return section(
        "Which layers belong together?",
        *grouping_in_words(found),
        Table(("group", "layers"), rows) if found.is_clear else None,
    )


def grouping_in_words(found: LayerGroups) -> tuple[str, str]:
    """Return the plain answer, and the details."""
    if not found.is_clear:
        return _first_sentence_apart(found.summary)
    first, *others = [in_words(names, most=3) for names in found.groups if len(names) > 1]
    answer = f"Layers {first} belong together"
    if others:
        answer += f", as do {others[0] if len(others) == 1 else 'those of each group below'}"
    return f"{answer}.", found.summary


def keeping_in_words(kept: LayersToKeep) -> str:
    if len(kept.layers) == len(kept.table):
        return "Keep them all."
    return f"Keep {_names(kept.layers)}, for {percent(kept.coverage)} of all ties."


def _keep(kept: LayersToKeep) -> list[str]:
    n_layers = len(kept.table)
    rows = [
        (
            row["layer"], "keep" if row["keep"] else "drop", percent(row["coverage"]),
            row["lost"], None if row["auc"] is None else f"{row['auc']:.2f}",
        )
        for row in kept.table[:_MOST_LAYERS_LISTED]
    ]  # fmt: skip
    details = (
        f"It takes {len(kept.layers):,} of the {n_layers:,} to cover 90% of all ties. Dropping a "
        "layer loses the ties that no kept layer has, and the AUC tells how well the kept layers "
        "predict it."
    )
    if n_layers > len(rows):
        details += f" --json lists the other {n_layers - len(rows):,}."
    return section(
        "Which layers should be kept?",
        keeping_in_words(kept),
        details,
        Table(("layer", "", "ties so far", "lost", "AUC"), rows, kept.table.caption),
    )


def _communities(found: Communities) -> list[str]:
    question = "Which nodes belong together?"
    answer, details = _first_sentence_apart(found.summary)
    if not found.n_communities:
        return section(question, answer, details)
    records = sorted(community_records(found), key=lambda record: -len(record["nodes"]))
    rows = [
        (each["community"], len(each["nodes"]), f"{each['confidence']:.2f}", _names(each["nodes"]))
        for each in records[:_MOST_COMMUNITIES_LISTED]
    ]
    if found.by:
        details += " Below, each node counts where it was last seen."
    if len(records) > len(rows):
        details += f" These are the {len(rows)} largest."
    details += " --members writes each node's community."
    table = Table(("community", "nodes", "confidence", "surest members"), rows)
    return section(question, answer, details, table) + (_moves(found) if found.by else [])


def _moves(found: Communities) -> list[str]:
    question = "Who changed community?"
    movers: dict[Any, list[Any]] = {layer: [] for layer in found.layers}
    for move in found.moves:
        movers[move["layer"]].append(f"{move['node']} ({move['from']} to {move['to']})")
    busiest = sorted(filter(movers.get, movers), key=lambda layer: -len(movers[layer]))
    if not busiest:
        return section(question, "No node is seen to move.")
    n_nodes = len({move["node"] for move in found.moves})
    answer = f"{counted(n_nodes, 'node')} made {counted(len(found.moves), 'move')}."
    listed = busiest[:_MOST_LAYERS_LISTED]
    details = ""
    if len(listed) < len(busiest):
        details = "These slices have the most, and --json lists all."
    rows = [(at, len(own), in_words(own, most=3)) for at, own in movers.items() if at in listed]
    return section(question, answer, details, Table(("slice", "moves", "nodes"), rows))


def _turnover(table: Table) -> list[str]:
    n_kept, n_dissolved = (sum(table.column(name).values()) for name in ("kept", "dissolved"))
    answer, details = "No tie was observed again in the next slice.", ""
    if n_kept + n_dissolved:
        answer = f"{percent(n_kept / (n_kept + n_dissolved))} of the ties last into the next slice."
        details = "That is among the pairs that were observed both times."
    n_cut_off = sum(row["dissolved"] for row in table if not row["formed"] + row["kept"])
    if n_kept and n_cut_off:
        share = percent(n_kept / (n_kept + n_dissolved - n_cut_off))
        details += f" Without the steps into a slice that has no ties, it is {share}."
    if len(table) > _MOST_LAYERS_LISTED:
        details += f" These are the latest steps, and --json lists all {len(table):,}."
    return section("How fast do ties change?", answer, details, table[-_MOST_LAYERS_LISTED:])


def _links(found: MissingLinks) -> list[str]:
    model = found.model
    is_of_all = isinstance(model, LinkModels)
    has_weights = any("weight" in record for record in found.records)
    rows = []
    for record in found.records:
        row = [
            record["source"],
            record["target"],
            *([record["layer"]] if is_of_all else []),
            f"{record['score']:.3f}",
        ]
        if has_weights:
            row.append(
                "{weight:,g} ({low:,g} to {high:,g})".format(**record)
                if "weight" in record
                else None
            )
        rows.append([*row, "new" if record["is_new"] else None, record["reason"]])
    columns = [
        *(("from", "to") if found.is_directed else ("node", "node")),
        *(["layer"] if is_of_all else []),
        "probability",
    ]
    columns += ["weight (90% interval)"] if has_weights else []
    if found.is_forecast:
        question = "Which links will the next slice have?"
    else:
        question = (
            "Which links are missing?"
            if is_of_all
            else f"Which links is layer {found.models[0].layer!r} missing?"
        )
    before = _results(found.results) if found.results else []
    if not rows:
        done = "linked or tested" if found.results else "linked"
        return before + section(question, f"None: every such pair of nodes is {done} already.")
    low, high = model.hits_interval(found.links)
    finding = (
        f"Expect {model.expected_hits(found.links):.1f} of these {len(rows):,} to be real (90% "
        f"interval: {low:,} to {high:,}), "
    )
    if found.results:
        finding += "if they are tested as the others were."
    else:
        finding += _what_is_assumed(found)
        finding += " A check that misses some real links will confirm fewer."
    if any(record["is_new"] for record in found.records):
        finding += ' A "new" pair is linked in no layer.'
    u, v = rows[0][:2]
    answer = (
        f"The likeliest is from {u} to {v}"
        if found.is_directed
        else f"The likeliest joins {u} and {v}"
    )
    answer += f", in {rows[0][2]}." if is_of_all else "."
    listed = section(question, answer, finding, Table((*columns, "", "leading reason"), rows))
    after = _links_left(found) if found.results else []
    return before + listed + after


def _what_is_assumed(found: MissingLinks) -> str:
    """A layer with unobserved pairs lists only those, and the missing share has no say there."""
    if not found.is_forecast and all(each._candidates.unknown for each in found.models):
        return (
            "if the unobserved pairs are like the observed ones. Only unobserved pairs are listed, "
            "so --missing-share has no bearing on them."
        )
    assumption = min(found.models, key=lambda each: each.missing_share).assumption
    if found.model.missing_share == 1:
        return f"{assumption}."
    text = f"{assumption} and {percent(found.model.missing_share)} of them are"
    text += " missing. " if found.lists_only_new else ". "
    text += _WHERE_THE_SHARE_IS_FROM[found.is_share_stated]
    if found.has_unobserved_pairs:
        text += " A layer with unobserved pairs lists only those, and the share does not apply."
    return text


def _results(results: Results) -> list[str]:
    n_tested = len(results.found) + len(results.absent)
    columns = "file", "hits", "misses", "blank"
    return section(
        "What have the tests found?",
        f"{counted(len(results.found), 'link')} among {counted(n_tested, 'pair')}.",
        "A pair that stands in several rows counts once, and a blank row counts as untested.",
        Table(columns, [[row[name] for name in columns] for row in results.files]),
    )


def _links_left(found: MissingLinks) -> list[str]:
    model = found.model
    expected, low, high = model.links_left()
    answer = f"About {expected:,.0f} (90% interval: {low:,.0f} to {high:,.0f})."
    details = f"Those are links that the same test would confirm, {found.models[0].assumption}."
    if found.lists_only_new:
        details += " That includes pairs which another layer links, and which --new does not list."
    if not any(each.features for each in found.models):
        details += (
            " There are too few edges to learn from, so these numbers are only a rough guide."
        )
    elif found.has_unobserved_pairs:
        details += " In a layer with unobserved pairs, only the links among those are counted."
    elif model.missing_share < 1:
        details += (
            f" By the results, about {percent(model.missing_share)} of the links were missing "
            "before the first test."
        )
        if isinstance(model, LinkModels):
            details += " Layers with few results are taken to lack the same share."
        if found.is_share_stated:
            details += " The share that you gave was only the first guess."
    details += " Stop when the next tests are not worth the hits that they promise."
    rows = [
        (
            f"{row['tests']:,}",
            f"{row['expected_hits']:,.0f}",
            "{:,} to {:,}".format(*row["hits_interval"]),
        )
        for row in found.outlook
    ]
    columns = "next tests", "expected hits", "90% interval"
    return section("How many links are left?", answer, details, Table(columns, rows))


_SECTIONS: dict[str, Callable[[Any], list[str]]] = {
    "similar": _similar, "verdict": _verdict, "pairs": _pairs,
    "groups": _groups, "keep": _keep, "communities": _communities,
    "turnover": _turnover, "links": _links,
}  # fmt: skip


def _names(layers: list[Any]) -> str:
    return in_words(layers, most=4 if len(layers) > 6 else 6)


def _sizes(network: MultilayerGraph) -> str:
    sizes = [f"{name} ({G.number_of_edges():,})" for name, G in network._observed_layers().items()]
    more = len(sizes) - _MOST_LAYERS_LISTED
    listed = ", ".join(sizes[:_MOST_LAYERS_LISTED])
    return f"{listed} and {more} more" if more > 0 else listed


def _first_sentence_apart(summary: str) -> tuple[str, str]:
    first, stop, rest = summary.partition(". ")
    return first + stop.strip(), rest


def section(question: str, answer: str, details: str = "", table: Table | None = None) -> list[str]:
    """Return the paragraphs for one question, whose `answer` is one plain line."""
    paragraphs = [f"{question}\n{wrapped(answer)}"]
    if details:
        paragraphs.append(wrapped(details.strip()))
    if table:
        paragraphs.append(textwrap.indent(str(table), "  "))
    return paragraphs


def wrapped(text: str) -> str:
    return textwrap.fill(
        printable(text), 88, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False
    )
