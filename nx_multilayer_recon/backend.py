"""The NetworkX backend ``multilayer``: ``nx.f(M, ..., layer=k)`` runs ``nx.f`` on layer k."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from networkx.utils.backends import _registered_algorithms

from ._data.layers import with_attributes
from .exceptions import InputError
from .graph import MultilayerGraph


class _Interface:
    """Offers every function that NetworkX dispatches, for multilayer graphs only."""

    @staticmethod
    def can_run(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool:
        return any(isinstance(value, MultilayerGraph) for value in (*args, *kwargs.values()))

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in _registered_algorithms:
            raise AttributeError(name)
        return partial(_run_on_layer, name)


def _run_on_layer(name: str, /, *args: Any, **kwargs: Any) -> Any:
    function = _registered_algorithms[name]
    if "layer" not in kwargs:
        raise InputError(
            f"nx.{name} works on one graph: choose a layer with layer=, or merge the layers with "
            "M.aggregate(). If another function called it for you, give that one M.layers[name]"
        )
    layer = kwargs.pop("layer")
    in_place = function.__wrapped__._will_call_mutate_input(args, kwargs)

    def unwrapped(value: Any) -> Any:
        if not isinstance(value, MultilayerGraph):
            return value
        chosen = value.select([layer])
        if in_place:
            return chosen.layers[layer]
        return with_attributes(chosen._observed_layers()[layer], value.node_attributes(layer))

    keywords = {key: unwrapped(value) for key, value in kwargs.items()}
    return function(*map(unwrapped, args), **keywords)


interface = _Interface()
