"""An analysis as JSON."""

import json
import math
from collections.abc import Callable
from typing import Any

from ..communities import Communities
from ..dependence import DependenceVerdict
from .analysis import Analysis
from .links import MissingLinks
from .members import community_records
from .reading import n_unobserved
from .report import differing_pairs


def as_json(analysis: Analysis) -> str:
    network = analysis.network
    record: dict[str, Any] = {
        "network": {
            "nodes": network.number_of_nodes(),
            "layers": list(network.layers),
            "edges": network.number_of_edges(),
            "directed": network.is_directed(),
            "weighted": analysis.is_weighted,
            "unobserved_pairs": n_unobserved(analysis.tensor),
        },
        "source": list(network.source or ()),
    }
    if network.number_of_layers() == 1:
        record |= {"similar_layers": [], "dependence": None}
    for question, answer in analysis.answers.items():
        record |= _FIELDS[question](answer)
    return json.dumps(record, indent=2)


def _verdict(verdict: DependenceVerdict) -> dict[str, Any]:
    keys = "null", "n_layer_groups", "method", "statistic", "pvalue"
    return {
        "model": verdict.model,
        "n_layer_groups": verdict.n_layer_groups,
        "perhaps": verdict.perhaps,
        "n_communities": verdict.n_communities,
        "summary": str(verdict),
        "effect": None if math.isnan(verdict.effect) else verdict.effect,
        "differences": verdict.differences,
        "patterns": list(verdict.patterns),
        "tests": [{key: getattr(test, key) for key in keys} for test in verdict.tests],
    }


def _communities(found: Communities) -> dict[str, Any]:
    record = {
        "summary": found.summary,
        "n_communities": found.n_communities,
        "pvalue": found.pvalue,
        "modularity": found.modularity,
        "resolution": found.resolution,
        "layers": list(found.layer_table),
        "members": community_records(found),
    }
    if found.by:
        record |= {"coupling": found.coupling, "moves": list(found.moves)}
    return record


def _links(found: MissingLinks) -> dict[str, Any]:
    model = found.model
    first = found.models[0]
    record: dict[str, Any] = {
        "layer": first.layer if model is first else None,
        "assumption": min(found.models, key=lambda each: each.missing_share).assumption,
        "missing_share": model.missing_share,
        "missing_share_bound": min(each.missing_share_bound for each in found.models),
        "expected_hits": model.expected_hits(found.links),
        "hits_interval": model.hits_interval(found.links),
        "missing_links": found.records,
    }
    if found.results:
        expected, low, high = model.links_left()
        record["screen"] = {
            "files": found.results.files,
            "tested": len(found.results.found) + len(found.results.absent),
            "hits": len(found.results.found),
            "links_left": expected,
            "links_left_interval": (low, high),
            "next_tests": found.outlook,
        }
    return record


_FIELDS: dict[str, Callable[[Any], dict[str, Any]]] = {
    "similar": lambda similar: {
        "similar_layers": similar.pairs,
        "derived_layers": list(similar.shared.derived),
    },
    "verdict": lambda verdict: {"dependence": _verdict(verdict)},
    "pairs": lambda comparison: {"differing_layers": differing_pairs(comparison)},
    "groups": lambda found: {
        "groups": found.groups,
        "layers_in_no_group": list(found.left_out),
        "groups_are_clear": found.is_clear,
        "group_stability": found.stability,
    },
    "keep": lambda kept: {"layers_to_keep": list(kept.table)},
    "communities": lambda found: {"communities": _communities(found)},
    "turnover": lambda table: {"turnover": list(table)},
    "links": _links,
}
