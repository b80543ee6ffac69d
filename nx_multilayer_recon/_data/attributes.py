"""Node attributes as columns, and a partition of the nodes counted by one of them."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from itertools import chain
from typing import Any

import networkx as nx
import numpy as np

from .._utils.checks import listing, one_or_many, suggestion
from .._utils.display import Table, printable, unused_name
from .._utils.ranking import adjusted_rand_index
from ..exceptions import InputError
from ..graph import Network, with_graphs_only
from .nodes import MISSING_MARKS, is_blank


def attribute_columns(
    M: Network, labels: Sequence[Hashable], names: Any, layer: Hashable = None
) -> dict[Hashable, list[Any]]:
    """Return the named attributes of these nodes as they hold in a layer, with None for a blank."""
    if names is None:
        return {}
    network = with_graphs_only(M)
    graphs = network.layers
    known = network.node_attributes(layer if layer in graphs else None)
    holders = chain(network._declared.values(), *(G.nodes.values() for G in graphs.values()))
    present = dict.fromkeys(chain.from_iterable(holders))
    columns = {}
    for name in one_or_many(names, present):
        if not isinstance(name, Hashable) or name not in present:
            raise InputError(f"no node has the attribute {name!r:.80}{suggestion(name, present)}")
        _require_one_value(graphs, known, name, layer)
        columns[name] = [_plain(known.get(node, {}).get(name), name) for node in labels]
    return columns


def _require_one_value(
    graphs: Mapping[Hashable, nx.Graph],
    known: Mapping[Hashable, Mapping[Any, Any]],
    name: Hashable,
    layer: Hashable,
) -> None:
    """Refuse an attribute that changes between layers, unless `layer` has values of its own."""
    if layer in graphs and any(name in own for own in graphs[layer].nodes.values()):
        return
    for node in (node for node, attributes in known.items() if name not in attributes):
        values = {
            other: G.nodes[node][name]
            for other, G in graphs.items()
            if node in G and not is_blank(G.nodes[node].get(name))
        }
        if values:
            raise InputError(
                f"the attribute {name!r} of node {node!r} differs between the layers "
                f"{listing(values)}, so it is unclear which value holds here. Set the values that "
                "you mean with nxm.MultilayerGraph(M, nodes=M.node_attributes(layer))"
            )


def _plain(value: Any, name: Hashable) -> Any:
    """Return an attribute's value, or None for any kind of blank."""
    if not isinstance(value, Hashable):
        raise InputError(
            f"the attribute {name!r} must hold numbers or categories, not {value!r:.60}"
        )
    value = value.item() if isinstance(value, np.generic) else value
    return None if is_blank(value) else value


def table_by_attribute(
    M: Network,
    labels: Sequence[Hashable],
    attribute: Hashable,
    community: np.ndarray,
    K: int,
    layer: Hashable = None,
) -> Table:
    """Count the nodes of K communities by their values. The number K marks a node without edges."""
    (values,) = attribute_columns(M, labels, [attribute], layer).values()
    names = [value for value, _ in Counter(values).most_common() if value is not None]
    position = {name: number for number, name in enumerate(names)}
    column = np.array([position.get(value, len(names)) for value in values])
    counts = np.zeros((K + 1, column.max() + 1), int)
    np.add.at(counts, (community, column), 1)
    is_judged = (community < K) & np.array(
        [value not in (None, *MISSING_MARKS) for value in values]
    )
    agreement = adjusted_rand_index(community[is_judged], column[is_judged])
    header = unused_name("community", position), *names, unused_name("no value", position)
    rows = [(k if k < K else "no edges", *row) for k, row in enumerate(counts.tolist()) if any(row)]
    caption = printable(f"Communities by {attribute!r}: adjusted Rand index {agreement:.2f}")
    return Table(header[: 1 + counts.shape[1]], rows, caption, index=1)
