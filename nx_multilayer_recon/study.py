"""Many networks with the same layers, such as the villages of one survey."""

import copy
import difflib
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from datetime import date
from typing import Any

from ._data.layers import empty_graph, layer_positions
from ._data.times import Time
from ._data.unobserved import unobserved
from ._utils.checks import one_or_many, suggestion
from ._utils.display import HasTable, Table, counted
from .exceptions import InputError, Remedy
from .graph import MultilayerGraph

_NEAR = 0.85  # difflib's ratio, from which two names may be one misspelt
_N_NEIGHBOURS = 8  # in a sorted list, with which a name is compared


class _NoSuchNetwork(InputError, KeyError):
    __str__ = InputError.__str__


class Study(HasTable, Mapping[Hashable, MultilayerGraph]):
    """Several networks with the same layer names: a mapping from each one's name to the network.

    Each network has its own nodes, even where labels are equal, and no pair joins two networks.
    The functions that compare layers take a Study, and pool their answers over its networks.

    Parameters
    ----------
    networks : dict or list of multilayer networks
        A list names them 0, 1, ... A layer that a network lacks is unobserved there, not empty.
        It has the time that the other networks give it, if they agree.

    Attributes
    ----------
    layers : tuple
        The names of the layers, in the order in which they first occur.
    citation : str or None
        Whom to cite for the data. `datasets.load` sets it.

    Raises
    ------
    InputError
        If two networks seem to spell one layer differently, or differ in its direction.

    See Also
    --------
    read_study : A Study from files.
    draw_forest : A pooled answer, among those of the single networks.

    Examples
    --------
    >>> north = {"work": nx.path_graph(4), "lunch": nx.cycle_graph(4)}
    >>> south = {"work": nx.star_graph(5)}
    >>> nxm.Study({"north": north, "south": south})
    <Study: 2 networks, 2 layers, 10 nodes, 12 edges>
    """

    _is_study = True  # by which the functions of one network know to refuse it

    def __init__(self, networks: Mapping[Hashable, Any] | Iterable[Any]) -> None:
        if isinstance(networks, str | MultilayerGraph) or not isinstance(networks, Iterable):
            raise InputError(
                "a Study takes a dict or list of networks; to load files, use nxm.read_study"
            )
        named: Iterable[tuple[Hashable, Any]]
        named = networks.items() if isinstance(networks, Mapping) else enumerate(networks)
        given: dict[Hashable, MultilayerGraph] = {}
        for name, network in named:
            try:
                given[name] = MultilayerGraph(network)
            except InputError as error:
                raise InputError(f"network {name!r}: ", *error.parts) from None
        if not given:
            raise InputError("a Study needs at least one network")
        self.layers = tuple(dict.fromkeys(name for M in given.values() for name in M.layers))
        self.citation: str | None = getattr(networks, "citation", None)
        # False if only rows or a listing put the networks in their order.
        self._is_ordered: bool = getattr(networks, "_is_ordered", True)
        _require_one_spelling(given)
        self._is_directed = _directions(given)
        self._times = _agreed_times(given.values())
        self._has_layer_order = any(
            M._is_ordered and tuple(M.layers) == self.layers for M in given.values()
        )
        self._networks = given
        # A network gets the layers that it lacks on first use, since they may be very many.
        self._incomplete = set(given)

    def __getitem__(self, name: Hashable) -> MultilayerGraph:
        if name not in self._networks:
            raise _NoSuchNetwork(f"there is no network {name!r}{suggestion(name, self._networks)}")
        if name in self._incomplete:
            self._networks[name] = self._with_all_layers(self._networks[name])
            self._incomplete.discard(name)
        return self._networks[name]

    def __contains__(self, name: object) -> bool:
        return name in self._networks

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._networks)

    def __len__(self) -> int:
        return len(self._networks)

    def select(self, layers: Iterable[Hashable]) -> "Study":
        """Return a Study of some layers.

        Parameters
        ----------
        layers : iterable of names
            The layers, in the order that they are to have.

        Returns
        -------
        Study
        """
        names = tuple(dict.fromkeys(one_or_many(layers, self.layers)))
        layer_positions(names, self.layers)
        study = self._mapped(lambda M: M.select([name for name in names if name in M.layers]))
        study.layers = names
        study._has_layer_order = True
        return study

    def reverse(self, layers: Iterable[Hashable] | None = None) -> "Study":
        """Return a Study in which the edges and unobserved pairs of some layers are reversed.

        Parameters
        ----------
        layers : iterable of names, optional
            By default all.

        Returns
        -------
        Study
        """
        turned = set(self.layers if layers is None else self.select(layers).layers)
        return self._mapped(lambda M: M.reverse([name for name in M.layers if name in turned]))

    @property
    def table(self) -> Table:
        """A row for each network, with its size."""
        rows = [
            (name, M.number_of_nodes(), M.number_of_edges()) for name, M in self._networks.items()
        ]
        return Table(("network", "nodes", "edges"), rows, self.describe(), index=1)

    def describe(self) -> str:
        """Return the size in words."""
        n_nodes = sum(M.number_of_nodes() for M in self._networks.values())
        n_edges = sum(M.number_of_edges() for M in self._networks.values())
        sizes = (
            (len(self), "network"),
            (len(self.layers), "layer"),
            (n_nodes, "node"),
            (n_edges, "edge"),
        )
        return ", ".join(counted(*size) for size in sizes)

    def __repr__(self) -> str:
        return f"<Study: {self.describe()}>"

    def _mapped(self, change: Callable[[MultilayerGraph], MultilayerGraph]) -> "Study":
        study = copy.copy(self)
        study._networks = {name: change(M) for name, M in self._networks.items()}
        study._incomplete = set(self._incomplete)
        return study

    def _with_all_layers(self, M: MultilayerGraph) -> MultilayerGraph:
        graphs = {}
        for layer in self.layers:
            G = M.layers.get(layer)
            if G is None:
                G = empty_graph(self._is_directed.get(layer, False))
            elif G.is_directed() != self._is_directed.get(layer, G.is_directed()):
                G = G.to_undirected() if G.is_directed() else G.to_directed()  # it has no edge
            graphs[layer] = G
        complete = M._like(graphs, M._declared)
        if tuple(M.layers) != self.layers:
            # The study's order is no order in time unless a network vouches for all of it.
            is_kept = list(M.layers) == [layer for layer in self.layers if layer in M.layers]
            complete._is_ordered &= is_kept and self._has_layer_order
        if lacking := [layer for layer in self.layers if layer not in M.layers]:
            complete._unobserved |= unobserved(touching=list(M.nodes), layers=lacking)
            own = M.times or {}
            if own or not M.layers:
                borrowed = {layer: self._times[layer] for layer in lacking if layer in self._times}
                complete.times = borrowed | own
        return complete


def _require_one_spelling(networks: Mapping[Hashable, MultilayerGraph]) -> None:
    """Two names that are alike, and that no network has both of, are most likely one layer."""
    holders: dict[Hashable, dict[Hashable, None]] = {}
    for name, M in networks.items():
        for layer in M.layers:
            holders.setdefault(layer, {})[name] = None
    # Names with different numbers, as wave 1 and wave 2, are never one.
    by_numbers: dict[str, dict[Hashable, str]] = {}
    for layer, own in holders.items():
        if len(own) < len(networks):
            text = "".join(filter(str.isalnum, str(layer).casefold()))
            by_numbers.setdefault("".join(filter(str.isdigit, text)), {})[layer] = text
    for texts in by_numbers.values():
        for pair in _neighbours(texts):
            a, b = pair
            if holders[a].keys().isdisjoint(holders[b].keys()) and _are_near(texts[a], texts[b]):
                a, b = (layer for layer in texts if layer in pair)
                raise InputError(
                    f"network {next(iter(holders[a]))!r} has the layer {a!r}, and network "
                    f"{next(iter(holders[b]))!r} has {b!r}. If they are one layer, write them "
                    "alike; if two, make their names less alike"
                )


def _neighbours(texts: Mapping[Hashable, str]) -> Iterator[tuple[Hashable, Hashable]]:
    """Yield names that begin alike, end alike or have like letters, in place of all pairs.

    This is the sorted neighbourhood method of record linkage.
    """
    for key in (list, reversed, sorted) if len(texts) > 1 else ():
        ordered = sorted(texts, key=lambda name: "".join(key(texts[name])))
        for step in range(1, _N_NEIGHBOURS + 1):
            yield from zip(ordered, ordered[step:], strict=False)


def _are_near(first: str, second: str) -> bool:
    # Each letter that only one text has is unmatched, which settles most pairs at once.
    if len(set(first) ^ set(second)) > (1 - _NEAR) * len(first + second):
        return False
    is_transposed = len(first) > 3 and sorted(first) == sorted(second)
    return is_transposed or difflib.SequenceMatcher(None, first, second).ratio() >= _NEAR


def _agreed_times(networks: Iterable[MultilayerGraph]) -> dict[Hashable, Time]:
    """Return the time of each layer that has just one. Numbers beside dates agree on nothing."""
    given: dict[Hashable, set[Time]] = {}
    for M in networks:
        for layer, time in (M.times or {}).items():
            given.setdefault(layer, set()).add(time)
    if len({isinstance(time, date) for times in given.values() for time in times}) > 1:
        return {}
    return {layer: times.pop() for layer, times in given.items() if len(times) == 1}


def _directions(networks: Mapping[Hashable, MultilayerGraph]) -> dict[Hashable, bool]:
    first: dict[Hashable, tuple[Hashable, bool]] = {}
    for name, M in networks.items():
        for layer, G in M.layers.items():
            if not G.number_of_edges():
                continue
            other, directed = first.setdefault(layer, (name, G.is_directed()))
            if directed != G.is_directed():
                with_arcs, without = (other, name) if directed else (name, other)
                raise InputError(
                    f"layer {layer!r} is directed in network {with_arcs!r}, but not in "
                    f"{without!r}; read all with ",
                    Remedy(directed=True),
                    " or ",
                    Remedy(directed=False),
                )
    return {layer: directed for layer, (_, directed) in first.items()}
