"""The three questions, asked of one network."""

from argparse import Namespace
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from .._data.conversion import to_tensor
from .._data.layers import layer_position
from .._data.nodes import Link
from .._data.tensor import Tensor
from ..dependence import (
    DependenceVerdict,
    LayerComparison,
    LayerGroups,
    LayersToKeep,
    compare_layers,
    group_layers,
    layer_dependence,
    layers_to_keep,
)
from ..exceptions import InputError
from ..graph import MultilayerGraph
from ..link_prediction import LinkModel, fit_link_model
from ..similarity import LayerSimilarity, layer_similarity

_N_PAIRS = 5
_ALL_CORES = -1


@dataclass(frozen=True)
class LayerAnswers:
    verdict: DependenceVerdict
    comparison: LayerComparison
    groups: LayerGroups
    kept: LayersToKeep


@dataclass(frozen=True)
class Analysis:
    network: MultilayerGraph
    tensor: Tensor
    is_generated: bool
    is_weighted: bool
    similarity: LayerSimilarity
    similar_pairs: list[dict[str, Any]]
    answers: LayerAnswers | None  # one layer has none
    layer: Hashable
    model: LinkModel
    links: list[Link]


def analyse(network: MultilayerGraph, options: Namespace) -> Analysis:
    if not network.number_of_edges():
        raise InputError("the network has no edges")
    layer = _chosen_layer(network, options.layer)
    tensor = to_tensor(network, "weight" if options.weighted else None)
    common: dict[str, Any] = {"seed": options.seed}
    simhash, jaccard = (
        layer_similarity(tensor, method=m, **common) for m in ("robust_simhash", "jaccard")
    )
    measures = {
        "simhash": simhash,
        "simhash_by_chance": simhash.chance(5, seed=options.seed),
        "jaccard": jaccard,
        "jaccard_by_chance": jaccard.chance(5, seed=options.seed),
    }
    pairs = [
        {"layers": (a, b)} | {name: measure[a, b] for name, measure in measures.items()}
        for a, b, _ in simhash.closest_pairs(_N_PAIRS)
    ]
    answers = None
    if network.number_of_layers() > 1:
        answers = LayerAnswers(
            layer_dependence(tensor, options.communities, n_jobs=_ALL_CORES, **common),
            compare_layers(tensor, n_jobs=_ALL_CORES, **common),
            group_layers(tensor, n_jobs=_ALL_CORES, **common),
            layers_to_keep(tensor, **common),
        )
    share = options.missing_share
    model = fit_link_model(tensor, layer, missing_share=share, n_jobs=_ALL_CORES, **common)
    links = model.top(options.top)
    is_generated = not options.files
    return Analysis(
        network,
        tensor,
        is_generated,
        options.weighted,
        simhash,
        pairs,
        answers,
        layer,
        model,
        links,
    )


def _chosen_layer(network: MultilayerGraph, typed: str | None) -> Hashable:
    names = list(network.layers)
    return names[0 if typed is None else layer_position(typed, [str(name) for name in names])]
