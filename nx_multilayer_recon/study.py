"""Many networks with the same layers, such as the villages of one survey."""

import difflib
import inspect
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import wraps
from itertools import combinations
from typing import Any, TypeVar

from ._data.layers import empty_graph, layer_positions
from ._data.unobserved import unobserved
from ._utils.checks import one_or_many, suggestion
from ._utils.display import HasTable, Table, counted
from .exceptions import InputError, Remedy
from .graph import MultilayerGraph

Function = TypeVar("Function", bound=Callable[..., Any])

_NEAR = 0.85  # difflib's ratio, from which two names may be one misspelt
# By name, what answers for a Study in each function's place. The package `studies` fills it.
POOLED: dict[str, Callable[..., Any]] = {}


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

    Examples
    --------
    >>> north = {"work": nx.path_graph(4), "lunch": nx.cycle_graph(4)}
    >>> south = {"work": nx.star_graph(5)}
    >>> nxm.Study({"north": north, "south": south})
    <Study: 2 networks, 2 layers, 10 nodes, 12 edges>
    """

    def __init__(self, networks: Mapping[Hashable, Any] | Iterable[Any]) -> None:
        if isinstance(networks, str | MultilayerGraph) or not isinstance(networks, Iterable):
            raise InputError(
                "a Study takes a dict or list of networks; to load files, use nxm.read_study"
            )
        named: Iterable[tuple[Hashable, Any]]
        named = networks.items() if isinstance(networks, Mapping) else enumerate(networks)
        given = {}
        for name, network in named:
            try:
                given[name] = MultilayerGraph(network)
            except InputError as error:
                raise InputError(f"network {name!r}: ", *error.parts) from None
        if not given:
            raise InputError("a Study needs at least one network")
        self.layers = tuple(dict.fromkeys(name for M in given.values() for name in M.layers))
        self.citation: str | None = getattr(networks, "citation", None)
        _require_one_spelling(given, self.layers)
        is_directed = _directions(given)
        self._networks = {
            name: _with_all_layers(M, self.layers, is_directed) for name, M in given.items()
        }

    def __getitem__(self, name: Hashable) -> MultilayerGraph:
        if name not in self._networks:
            raise _NoSuchNetwork(f"there is no network {name!r}{suggestion(name, self._networks)}")
        return self._networks[name]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._networks)

    def __len__(self) -> int:
        return len(self._networks)

    def select(self, layers: Iterable[Hashable]) -> "Study":
        """Return a Study of the named layers, in that order."""
        names = one_or_many(layers, self.layers)
        layer_positions(names, self.layers)
        return self._mapped(lambda M: M.select(names))

    def reverse(self, layers: Iterable[Hashable] | None = None) -> "Study":
        """Return a Study in which `layers`, or all, are reversed in every network."""
        names = None if layers is None else one_or_many(layers, self.layers)
        return self._mapped(lambda M: M.reverse(names))

    @property
    def table(self) -> Table:
        """A row for each network, with its size."""
        rows = [(name, M.number_of_nodes(), M.number_of_edges()) for name, M in self.items()]
        return Table(("network", "nodes", "edges"), rows, self.describe(), index=1)

    def describe(self) -> str:
        """Return the size in words."""
        n_nodes = sum(M.number_of_nodes() for M in self.values())
        n_edges = sum(M.number_of_edges() for M in self.values())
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
        study = Study({name: change(M) for name, M in self.items()})
        study.citation = self.citation
        return study


def takes_study(function: Function) -> Function:
    """Let a function whose first argument is `M` hand a Study over to its pooled form."""
    signature = inspect.signature(function)

    @wraps(function)
    def dispatch(*arguments: Any, **keywords: Any) -> Any:
        if not isinstance(arguments[0] if arguments else keywords.get("M"), Study):
            return function(*arguments, **keywords)
        bound = signature.bind(*arguments, **keywords)
        bound.apply_defaults()
        options = dict(bound.arguments)
        return POOLED[function.__name__](options.pop("M"), options)

    return dispatch  # type: ignore[return-value]


def _require_one_spelling(
    networks: Mapping[Hashable, MultilayerGraph], layers: tuple[Hashable, ...]
) -> None:
    """Two names that are alike, and that no network has both of, are most likely one layer."""
    holders = {
        layer: [name for name, M in networks.items() if layer in M.layers] for layer in layers
    }
    incomplete = [layer for layer in layers if len(holders[layer]) < len(networks)]
    for a, b in combinations(incomplete, 2):
        if set(holders[a]).isdisjoint(holders[b]) and _are_near(a, b):
            raise InputError(
                f"network {holders[a][0]!r} has the layer {a!r}, and network "
                f"{holders[b][0]!r} has {b!r}. If they are one layer, write them alike; if two, "
                "make their names less alike"
            )


def _are_near(a: Hashable, b: Hashable) -> bool:
    first, second = ("".join(filter(str.isalnum, str(name).casefold())) for name in (a, b))
    has_same_numbers = list(filter(str.isdigit, first)) == list(filter(str.isdigit, second))
    if not has_same_numbers:  # as wave 1 and wave 2
        return False
    is_transposed = len(first) > 3 and sorted(first) == sorted(second)
    return is_transposed or difflib.SequenceMatcher(None, first, second).ratio() >= _NEAR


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


def _with_all_layers(
    M: MultilayerGraph, layers: tuple[Hashable, ...], is_directed: Mapping[Hashable, bool]
) -> MultilayerGraph:
    graphs = {}
    for layer in layers:
        G = M.layers.get(layer)
        # A layer whose direction differs from the others' has no edge, or it was refused.
        if G is None or G.is_directed() != is_directed.get(layer, G.is_directed()):
            nodes = G or ()
            G = empty_graph(is_directed.get(layer, False))
            G.add_nodes_from(nodes)
        graphs[layer] = G
    complete = M._like(graphs, M._declared)
    if lacking := [layer for layer in layers if layer not in M.layers]:
        complete.unobserved |= unobserved(touching=list(M.nodes), layers=lacking)
    return complete
