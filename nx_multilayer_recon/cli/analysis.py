"""The questions that the command asks of one network."""

import math
from argparse import Namespace
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._data.conversion import to_tensor
from .._data.tensor import Tensor
from ..change import layer_turnover
from ..communities import find_communities
from ..dependence import (
    SharedTies,
    compare_layers,
    group_layers,
    layer_dependence,
    layers_to_keep,
    shared_ties,
)
from ..exceptions import InputError
from ..graph import MultilayerGraph
from ..similarity import layer_similarity
from .links import chosen_layer, missing_links
from .tested import read_results

_N_PAIRS = 5


@dataclass(frozen=True)
class Similar:
    shared: SharedTies
    pairs: list[dict[str, Any]]


@dataclass(frozen=True)
class Analysis:
    network: MultilayerGraph
    tensor: Tensor
    is_generated: bool
    is_weighted: bool
    answers: dict[str, Any]  # by question, for those that were asked


def analyse(network: MultilayerGraph, options: Namespace) -> Analysis:
    if not network.number_of_edges():
        raise InputError("the network has no edges")
    # A wrong name or result should not wait for the other answers.
    layer = chosen_layer(network, options.layer)
    results = read_results(options.tested, network, layer) if options.tested else None
    asked = options.only
    if network.number_of_layers() == 1:
        asked = [question for question in asked if question in ("communities", "links")]
        if not asked:
            raise InputError(
                "the network has one layer, so only its communities and links can be asked for"
            )
    seed = options.seed
    tensor = to_tensor(network, "weight" if options.weighted else None)
    if network._counted and not options.weighted:  # an array's entries are weights here too
        tensor = tensor.unweighted()
    common: dict[str, Any] = {"seed": seed, "n_jobs": options.jobs}
    are_slices = tensor.n_layers > 1 and all(name in (tensor.times or ()) for name in tensor.layers)
    by = "time" if are_slices else None
    if options.is_everything_asked and not (are_slices and len(set(tensor.layer_is_directed)) == 1):
        asked = [question for question in asked if question != "turnover"]

    questions = {
        "similar": lambda: _similar(tensor, seed, options.jobs),
        "verdict": lambda: layer_dependence(tensor, options.communities, **common),
        "pairs": lambda: compare_layers(tensor, **common),
        "groups": lambda: group_layers(tensor, **common),
        "keep": lambda: layers_to_keep(tensor, seed=seed),
        "communities": lambda: find_communities(tensor, by=by, **common),
        "turnover": lambda: layer_turnover(tensor),
        "links": lambda: missing_links(network, tensor, options, results),
    }
    answers = {name: answer() for name, answer in questions.items() if name in asked}
    return Analysis(network, tensor, not options.files, options.weighted, answers)


def _similar(tensor: Tensor, seed: int, n_jobs: int) -> Similar:
    """List the pairs that share the most ties, each in the direction in which it shares more."""
    shared = shared_ties(tensor, n_jobs=n_jobs)
    jaccard = layer_similarity(tensor, method="jaccard")
    pairs: dict[tuple[Hashable, Hashable], dict[str, Any]] = {}
    for row in shared.table:
        layers = row["layer"], row["other"]
        if len(pairs) == _N_PAIRS:
            break
        if layers not in pairs and not math.isnan(jaccard[layers]):
            pairs[layers] = {
                "layers": layers,
                "jaccard": jaccard[layers],
                "reversed": row["reversed"],
                "shared": row["observed"],
                "expected": row["expected"],
                "pvalue": row["p"],
            }
    # The centralities take longest, so find only those of the layers that are listed.
    if listed := [tensor.layer_position(name) for layers in pairs for name in layers]:
        simhash = layer_similarity(tensor.keep(np.isin(tensor.layer, listed)), seed=seed)
        for layers, pair in pairs.items():
            pair["simhash"] = simhash[layers]
    return Similar(shared, list(pairs.values()))
