"""The link models of several layers, fitted together."""

import heapq
import os
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

from .._data.layers import layer_position
from .._utils.checks import whole_number
from .._utils.display import HasTable, Table, counted, percent
from .._utils.parallel import run_here
from ..exceptions import InputError, LayerNotFound
from .intervals import interval_of
from .model import LinkModel
from .storage import save_fits

TypedLink = tuple[Hashable, Hashable, Hashable, float]


class _NoSuchLayer(LayerNotFound, KeyError):
    __str__ = LayerNotFound.__str__


class LinkModels(HasTable, Mapping[Hashable, LinkModel]):
    """The result of `fit_link_models`: a mapping from each layer's name to its `LinkModel`.

    Attributes
    ----------
    missing_share : float
        The share of every layer's links that is taken to be missing.
    table : Table
        For each layer: its known edges, and the group of features that it leans on most.
    """

    def __init__(
        self,
        models: Mapping[Hashable, LinkModel],
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._models = dict(models)
        self._n_jobs = n_jobs
        self._progress = progress
        self.missing_share = min(model.missing_share for model in self._models.values())

    def __getitem__(self, layer: Hashable) -> LinkModel:
        try:
            layer_position(layer, self._models)
        except LayerNotFound as error:
            raise _NoSuchLayer(*error.parts) from None
        return self._models[layer]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._models)

    def __len__(self) -> int:
        return len(self._models)

    def top(
        self,
        n: int = 10,
        *,
        nodes: Iterable[Hashable] | None = None,
        among: Iterable[Hashable] | None = None,
        new: bool = False,
    ) -> list[TypedLink]:
        """Return the `n` likeliest links of all layers as (u, v, layer, probability), best first.

        The keywords are those of `LinkModel.top`.
        """
        n = whole_number("n", n, least=0)
        nodes, among = (
            list(given) if isinstance(given, Iterator) else given for given in (nodes, among)
        )

        def best_of(model: LinkModel) -> list[TypedLink]:
            links = (model if new else _passing(model)).top(n, nodes=nodes, among=among, new=new)
            return [(u, v, model.layer, probability) for u, v, probability in links]

        first, *others = self._models.values()  # the first computes the features that all share
        found = [
            best_of(first),
            *run_here(
                [partial(best_of, model) for model in others],
                "layers",
                self._n_jobs,
                self._progress,
            ),
        ]
        return heapq.nlargest(n, chain.from_iterable(found), key=lambda link: link[3])

    def expected_hits(self, links: Iterable[Sequence[Any]]) -> float:
        """Return how many of these (u, v, layer) should be real, if links are missing at random."""
        return sum(self[layer].expected_hits(own) for layer, own in _by_layer(links).items())

    def hits_interval(self, links: Iterable[Sequence[Any]], level: float = 0.9) -> tuple[int, int]:
        """Return the least and the most hits to expect of these (u, v, layer), at this `level`."""
        return interval_of(
            [self[layer]._outcomes(own) for layer, own in _by_layer(links).items()], level
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write all models to one file for `load_link_model`. It holds the network once."""
        models = list(self._models.values())
        probes = [_passing(model)._probe() for model in models]
        save_fits([model._fitted for model in models], probes, path, is_collection=True)

    @property
    def table(self) -> Table:
        rows = [
            (name, model._candidates.pairs.n_edges, next(iter(model.features), "a fixed rule"))
            for name, model in self._models.items()
        ]
        return Table(("layer", "edges", "leans on"), rows, repr(self)[1:-1], index=1)

    def __repr__(self) -> str:
        return (
            f"<LinkModels of {counted(len(self), 'layer')}: {percent(self.missing_share)} of "
            "their links taken as missing; their probabilities hold if links are missing at "
            "random>"
        )


def _passing(model: LinkModel) -> LinkModel:
    """Return a copy whose features are let go with it, or hundreds of layers would keep theirs."""
    return LinkModel(model._fitted, model.__dict__.get("_features"), model._n_jobs, model._progress)


def _by_layer(links: Iterable[Sequence[Any]]) -> dict[Hashable, list[tuple[Any, ...]]]:
    found: dict[Hashable, list[tuple[Any, ...]]] = {}
    for link in links:
        if isinstance(link, str) or len(link) not in (3, 4):
            raise InputError(f"links must hold (u, v, layer), but it holds {link!r}")
        u, v, layer, *probability = link
        found.setdefault(layer, []).append((u, v, *probability))
    return found
