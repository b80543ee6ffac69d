"""The command for many networks: ``--study``."""

import json
import math
from argparse import Namespace
from typing import Any

from .._utils.display import Table, p_value, percent
from ..studies import group_layers, layer_dependence, layers_to_keep, shared_ties
from ..study import Study
from .reading import how_it_was_read
from .report import grouping_in_words, keeping_in_words, most_alike, section, wrapped

_N_PAIRS = 5
_MOST_ROWS = 15


def analyse_study(study: Study, options: Namespace) -> dict[str, Any]:
    common: dict[str, Any] = {"seed": options.seed, "n_jobs": options.jobs}
    weighted: dict[str, Any] = common | {"weight": "weight" if options.weighted else None}
    questions = {
        "similar": lambda: shared_ties(study, **common),
        "groups": lambda: group_layers(study, **weighted),
        "keep": lambda: layers_to_keep(study, **weighted),
        "verdict": lambda: layer_dependence(study, options.communities, **weighted),
    }
    return {name: answer() for name, answer in questions.items() if name in options.only}


def study_as_text(study: Study, answers: dict[str, Any]) -> str:
    reading = "".join("\n" + wrapped(line) for line in how_it_was_read(list(study.values())))
    parts = [f"Study: {study.describe()}.{reading}"]
    for question, answer in answers.items():
        parts += _SECTIONS[question](answer)
    return "\n\n".join(parts)


def study_as_json(study: Study, answers: dict[str, Any]) -> str:
    def rows(table: Table) -> list[dict[str, Any]]:
        return [
            {
                key: None if isinstance(x, float) and not math.isfinite(x) else x
                for key, x in row.items()
            }
            for row in table
        ]

    record: dict[str, Any] = {
        "study": {"networks": rows(study.table), "layers": list(study.layers)},
        "source": [row for M in study.values() for row in M.source or ()],
    }
    keys = {
        "similar": "shared_ties",
        "groups": "groups",
        "keep": "layers_to_keep",
        "verdict": "dependence",
    }
    for question, answer in answers.items():
        record[keys[question]] = rows(answer.table)
    record["failed"] = {
        str(name): cause for answer in answers.values() for name, cause in answer.failed.items()
    }
    return json.dumps(record, indent=2)


def _between(row: dict[str, Any], show: Any) -> str:
    return "" if math.isnan(row["low"]) else f"{show(row['low'])} to {show(row['high'])}"


def _similar(shared: Any) -> list[str]:
    show = "{:,.1f}".format
    rows = [
        (
            row["layer"],
            f"{row['other']} (reversed)" if row["reversed"] else row["other"],
            f"{row['observed']:,}",
            show(row["ratio"]),
            _between(row, show),
            p_value(row["p"]),
            f"{row['sharing']:,} of {row['networks']:,}",
        )
        for row in shared.table[:_N_PAIRS]
    ]
    columns = "layer", "layer", "shared", "times chance", "interval", "p", "by itself in"
    is_firm = bool(rows) and shared.table[0]["p"] <= shared.alpha
    answer = most_alike(rows[0][:2]) if is_firm else "No two are clearly alike over all networks."
    return section("Which layers are alike?", answer, shared.summary, Table(columns, rows))


def _groups(found: Any) -> list[str]:
    agree = found.table.column("agree")
    rows = [
        (number, names, min(map(agree.get, names)))
        for number, names in enumerate(found.groups[:_MOST_ROWS], 1)
    ]
    answer, details = grouping_in_words(found)
    return section(
        "Which layers belong together?",
        answer,
        f'{details} "Agree" counts the networks with just that group.',
        Table(("group", "layers", "agree"), rows) if found.is_clear else None,
    )


def _keep(kept: Any) -> list[str]:
    rows = [
        (
            row["layer"],
            "keep" if row["keep"] else "drop",
            percent(row["coverage"]),
            _between(row, "{:.1%}".format),
            row["agree"],
            None if row["recovered"] is None else f"{row['recovered']:.2f}",
        )
        for row in kept.table[:_MOST_ROWS]
    ]
    return section(
        "Which layers should be kept?",
        keeping_in_words(kept),
        f'The aim is 90% of all ties. {kept.table.caption} "Recovered" is the average '
        "precision with which a model from the other networks finds a dropped layer's edges.",
        Table(("layer", "", "ties so far", "interval", "agree", "recovered"), rows),
    )


def _verdict(verdict: Any) -> list[str]:
    table = verdict.table
    return section(
        "Are the layers redundant, dependent or independent?",
        f'The verdict in the median network is "{verdict.model}".',
        table.caption,
        Table(table.columns, table.rows),
    )


_SECTIONS = {"similar": _similar, "groups": _groups, "keep": _keep, "verdict": _verdict}
