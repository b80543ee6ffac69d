"""The command's question about links: of one layer, of all, or of the next slice."""

from argparse import Namespace
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from .._data.layers import layer_position
from .._data.pairs import LayerPairs
from .._data.tensor import Tensor
from .._utils.display import Table
from ..graph import MultilayerGraph
from ..link_prediction import LinkModel, LinkModels, fit_forecast, fit_link_model, fit_link_models
from ..link_prediction.gaps import FEWEST_EDGES
from ..weights import fit_weight_model
from .tested import RESULT, Results

ALL = "all"
_NUMBERS_OF_TESTS = 100, 1_000, 10_000


@dataclass(frozen=True)
class MissingLinks:
    model: LinkModel | LinkModels
    links: list[Any]  # as the model's `top` gives them
    records: list[dict[str, Any]]  # the same, with their reasons and any weights
    is_directed: bool
    is_forecast: bool
    is_share_stated: bool
    lists_only_new: bool
    has_unobserved_pairs: bool  # in the layers in question
    results: Results | None  # of the tests so far
    outlook: list[dict[str, Any]]  # with results: the hits to expect from longer lists

    @property
    def models(self) -> list[LinkModel]:
        return list(self.model.values()) if isinstance(self.model, LinkModels) else [self.model]

    def as_table(self) -> Table:
        """Return what goes into the CSV file."""
        columns = ["source", "target", "score"]
        if isinstance(self.model, LinkModels):
            columns.insert(2, "layer")
        if any("weight" in record for record in self.records):
            columns += ["weight", "low", "high"]
        if not self.is_forecast:
            columns.append(RESULT)  # left empty, to be filled in for --tested
        return Table(columns, [[record.get(name) for name in columns] for record in self.records])


def chosen_layer(network: MultilayerGraph, typed: str | None) -> Hashable:
    """Return the layer that --layer names, or None for all. A layer called "all" comes first."""
    names = list(network.layers)
    texts = [str(name) for name in names]
    if typed is not None and typed.casefold() == ALL and typed not in texts:
        return None
    return names[0 if typed is None else layer_position(typed, texts)]


def missing_links(
    network: MultilayerGraph, tensor: Tensor, options: Namespace, results: Results | None
) -> MissingLinks:
    common: dict[str, Any] = {"seed": options.seed, "n_jobs": options.jobs}
    layer = chosen_layer(network, options.layer)
    model = _fit(tensor, layer, results, options, common)
    n_ranked = max(options.top, *_NUMBERS_OF_TESTS) if results else options.top
    ranking: list[Any] = model.top(n_ranked, new=options.new)
    links = ranking[: options.top]
    records = []
    for u, v, *named, probability in links:
        own = model[named[0]] if isinstance(model, LinkModels) else model
        record = {"source": u, "target": v, "layer": own.layer, "score": probability}
        records.append(record | {"reason": own.leading_reason(u, v), "is_new": own._is_new(u, v)})
    if options.weighted and not options.forecast:
        _add_weights(records, tensor, common)
    is_directed = network.is_directed() if layer is None else network.layers[layer].is_directed()
    positions = range(tensor.n_layers) if layer is None else [tensor.layer_position(layer)]
    return MissingLinks(
        model,
        links,
        records,
        is_directed,
        is_forecast=options.forecast,
        is_share_stated=options.missing_share is not None,
        lists_only_new=options.new,
        has_unobserved_pairs=any(LayerPairs(tensor, at).n_unobserved for at in positions),
        results=results,
        outlook=_outlook(model, ranking) if results else [],
    )


def _fit(
    tensor: Tensor,
    layer: Hashable,
    results: Results | None,
    options: Namespace,
    common: dict[str, Any],
) -> LinkModel | LinkModels:
    if options.forecast:
        return fit_forecast(tensor.unweighted(), **common)
    keywords = common | {"missing_share": options.missing_share, "new": options.new}
    if layer is None:
        if results:
            keywords |= {"found": results.found, "absent": results.absent}
        return fit_link_models(tensor, **keywords)
    if results:
        keywords["found"] = [(u, v) for u, v, _ in results.found]
        keywords["absent"] = [(u, v) for u, v, _ in results.absent]
    return fit_link_model(tensor, layer, **keywords)


def _outlook(model: LinkModel | LinkModels, ranking: list[Any]) -> list[dict[str, Any]]:
    """Return the hits to expect from the best 100, 1,000... pairs, as far as there are any."""
    lengths = sorted({min(n, len(ranking)) for n in _NUMBERS_OF_TESTS} - {0})
    return [
        {
            "tests": n,
            "expected_hits": model.expected_hits(ranking[:n]),
            "hits_interval": model.hits_interval(ranking[:n]),
        }
        for n in lengths
    ]


def _add_weights(records: list[dict[str, Any]], tensor: Tensor, common: dict[str, Any]) -> None:
    """Add each link's weight and interval, if its layer has enough edges and their weights vary."""
    for layer in dict.fromkeys(record["layer"] for record in records):
        position = tensor.layer_position(layer)
        weights = tensor.counts[tensor.entries_of(position)]
        if LayerPairs(tensor, position).n_edges < FEWEST_EDGES or weights.min() == weights.max():
            continue
        model = fit_weight_model(tensor, layer, **common)
        own = [record for record in records if record["layer"] == layer]
        pairs = [(record["source"], record["target"]) for record in own]
        for record, (*_, weight), (*_, low, high) in zip(
            own, model.predict(pairs), model.intervals(pairs), strict=True
        ):
            record |= {
                name: float(f"{value:.4g}")
                for name, value in (("weight", weight), ("low", low), ("high", high))
            }
