"""The link models of several layers, fitted together, and the opening of saved models."""

import heapq
import os
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from .._data.conversion import to_tensor
from .._data.layers import layer_position
from .._data.two_mode import with_sides
from .._data.unobserved import Missing
from .._utils.checks import whole_number
from .._utils.display import HasTable, RowList, Table, counted, percent
from .._utils.parallel import run_here
from ..exceptions import LayerNotFound
from .archive import reading, require_same_probes
from .intervals import interval_of
from .model import LinkModel
from .screens import by_layer
from .storage import FORMAT, VERSION, read_models, save_models

TypedLink = tuple[Hashable, Hashable, Hashable, float]


class _NoSuchLayer(LayerNotFound, KeyError):
    __str__ = LayerNotFound.__str__


class LinkModels(HasTable, Mapping[Hashable, LinkModel]):
    """The result of `fit_link_models`: a mapping from each layer's name to its `LinkModel`."""

    def __init__(self, models: Mapping[Hashable, LinkModel]) -> None:
        self._models = dict(models)

    @property
    def missing_share(self) -> float:
        """The share of all layers' links that was missing before any test. Empty ones aside.

        A layer with results enough has a share of its own: see its `LinkModel.missing_share`.
        """
        models = [model for model in self._models.values() if model.missing_share < 1]
        shares = np.array([model.missing_share for model in models])
        n_known = np.array([model._candidates.n_known for model in models])
        if not n_known.any() or not np.ptp(shares):
            return float(shares.min(initial=1))
        return float(np.average(shares, weights=n_known / (1 - shares)))

    @property
    def n_tested(self) -> int:
        """The number of pairs whose results the models were given."""
        return sum(model.n_tested for model in self._models.values())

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

        Parameters
        ----------
        n : int
            How many links to return.
        nodes : iterable, optional
            List only links that have an end among these nodes.
        among : iterable, optional
            List only links that have both ends among these nodes.
        new : bool
            List only pairs that no layer links.
        """
        n = whole_number("n", n, least=0)
        nodes, among = (
            list(given) if isinstance(given, Iterator) else given for given in (nodes, among)
        )

        def best_of(model: LinkModel) -> list[TypedLink]:
            # A copy lets its features go, or hundreds of layers would keep theirs.
            links = replace(model)._top(n, nodes, among, new)
            return [(u, v, model.layer, probability) for u, v, probability in links]

        first, *others = self._models.values()
        found = [best_of(first)]  # which computes the features that all share
        tasks = [partial(best_of, model) for model in others]
        found += run_here(tasks, "layers", first._n_jobs, first._progress)
        best = heapq.nlargest(n, chain.from_iterable(found), key=lambda link: link[3])
        return RowList(best, ("source", "target", "layer", "probability"))

    def expected_hits(self, links: Iterable[Sequence[Any]]) -> float:
        """Return how many of these links should prove real.

        Parameters
        ----------
        links : iterable of (u, v, layer) or (u, v, layer, probability)
            Each counts once, and a known edge counts 1.
        """
        pairs = by_layer(links, "links")
        return sum(self[layer].expected_hits(own) for layer, own in pairs.items())

    def hits_interval(self, links: Iterable[Sequence[Any]], level: float = 0.9) -> tuple[int, int]:
        """Return the least and the most hits to expect of these links.

        Parameters
        ----------
        links : iterable of (u, v, layer) or (u, v, layer, probability)
            Each counts once, and a known edge counts 1.
        level : float
            The chance that the interval holds the real number.
        """
        pairs = by_layer(links, "links")
        outcomes = [self[layer]._outcomes(own, level) for layer, own in pairs.items()]
        return interval_of(outcomes, level)

    def links_left(self, level: float = 0.9) -> tuple[float, int, int]:
        """Return how many links all layers still lack, as (expected, low, high).

        The layers are fitted together, so they err together and their intervals add up.

        Parameters
        ----------
        level : float
            The chance that the interval holds the real number.
        """
        expected, low, high = zip(*(each.links_left(level) for each in self.values()), strict=True)
        return sum(expected), sum(low), sum(high)

    def on(self, other: Any, *, missing: Missing = None, between: Any = None) -> "LinkModels":
        """Apply what the models have learned to another network with the same layer names.

        Parameters
        ----------
        other : multilayer network
            It needs every layer in which the models' network has edges.
        missing : Unobserved, optional
            Pairs of `other` that nobody looked at: see `unobserved`.
        between : two collections of nodes, optional
            The sides of its layers, if they are two-mode and do not know them.
        """
        first = next(iter(self._models.values()))
        attributes = list(first._tensor.nodes.attributes) or None
        tensor = to_tensor(other, first._weight, missing, attributes)
        for name in self._models.keys() & set(tensor.layers):
            tensor = with_sides(tensor, name, between)
        return LinkModels({name: model.on(tensor) for name, model in self._models.items()})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write all models to one file for `load_link_model`.

        Parameters
        ----------
        path : path
            The file. It holds the network once.
        """
        save_models(list(self._models.values()), path, is_collection=True)

    @property
    def table(self) -> Table:
        """For each layer: its known edges, and the group of features that it leans on most."""
        rows = [
            (name, model._candidates.pairs.n_edges, next(iter(model.features), "a fixed rule"))
            for name, model in self._models.items()
        ]
        return Table(("layer", "edges", "leans on"), rows, repr(self)[1:-1], index=1)

    def __repr__(self) -> str:
        first = min(self._models.values(), key=lambda model: model.missing_share)
        share = f"{percent(self.missing_share)} of their links"
        if any(model._candidates.is_screened for model in self._models.values()):
            share += f" were missing, by {counted(self.n_tested, 'test')}"
        else:
            share += " taken as missing"
        return (
            f"<LinkModels of {counted(len(self), 'layer')}: {share}; their probabilities hold "
            f"{first.assumption}>"
        )


def load_link_model(path: str | os.PathLike[str]) -> LinkModel | LinkModels:
    """Read what `LinkModel.save` or `LinkModels.save` wrote. It needs no network, and runs no code.

    Parameters
    ----------
    path : path
        The file that was written.

    Returns
    -------
    LinkModel, or LinkModels if several were saved
        It gives the same probabilities as when it was saved, which is checked on some pairs.

    Raises
    ------
    FileFormatError
        If the file is no link model, is damaged, or comes from a later version.

    See Also
    --------
    LinkModel.save, LinkModels.save : Write such a file.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     nxm.fit_link_model([nx.path_graph(4), nx.cycle_graph(4)], 0).save(f"{folder}/work.npz")
    ...     nxm.load_link_model(f"{folder}/work.npz").top(1)[0][:2]
    (0, 3)
    """
    with reading(path, FORMAT, VERSION) as archive:
        is_collection = archive.header.get("is_collection", False)
        models = {}
        for fields, probe in read_models(archive):
            model = LinkModel(**fields)
            if probe is None:  # which at least computes the features that the file names
                model._probabilities(*model._candidates.probe_pairs())
            else:
                ends, stored = probe
                require_same_probes(path, stored, model._probabilities(*ends))
            models[model.layer] = LinkModel(**fields) if is_collection else model
        return LinkModels(models) if is_collection else models[model.layer]
