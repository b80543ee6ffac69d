"""What every writer checks before it writes anything."""

import math
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import networkx as nx

from .._data.weights import edge_weights
from ..exceptions import InputError
from ..graph import MultilayerGraph
from .values import require_one_kind


def require_writable(network: MultilayerGraph) -> None:
    require_one_kind(network.nodes, "node")
    require_one_kind(network.layers, "layer")
    for name, G in network.layers.items():
        if not edge_weights(G.edges(data=True), "weight", name).all():
            raise InputError(f"layer {name!r} has an edge of weight 0, which a file reads as none")
        if G.is_multigraph() and nx.DiGraph(G).size() < G.to_directed(as_view=True).size():
            raise InputError(
                f"layer {name!r} has parallel edges, which would read back as one; "
                "merge them into weights first"
            )


def attribute_kinds(records: Iterable[Mapping[Any, Any]]) -> dict[str, type]:
    """Return float or str for each attribute. Refuse one that is neither throughout."""
    kinds: dict[str, type] = {}
    for record in records:
        for name, value in record.items():
            if value is None:
                continue
            kind: type = str if isinstance(value, str) else float
            is_number = isinstance(value, Real) and math.isfinite(value)
            usable = isinstance(name, str) and (kind is str or is_number or name == "weight")
            if not usable or kinds.setdefault(name, kind) is not kind:
                raise InputError(
                    f"the attribute {name!r} has the value {value!r}, but a file holds only "
                    "attributes that are all text or all finite numbers; pass attributes=False"
                )
    return kinds


def number_text(value: Any) -> str:
    return str(int(value)) if isinstance(value, Integral) else repr(float(value))
