"""GraphML, GML and GEXF, through NetworkX: one graph whose edges name their layer."""

import io
import re
from collections.abc import Collection, Hashable
from typing import Any

import networkx as nx

from ..._utils.checks import listing
from ...graph import MultilayerGraph
from ..columns import matching_columns, role_of
from ..convert import LAYER_LIST, from_networkx
from ..files import File, TextFile
from ..labels import labels_of
from ..values import Weights

GRAPH_FORMATS = {"graphml": "GraphML", "gml": "GML", "gexf": "GEXF"}


def read_graph_layers(
    path: File, *, kind: str, layer: str | None = None, ignore_case: bool | None = None
) -> MultilayerGraph:
    file = TextFile(path)
    G = read_graph(file, kind)
    names = list(dict.fromkeys(name for *_, data in G.edges(data=True) for name in data))
    found = [names[at] for at in matching_columns(names, {"layer": layer})["layer"]]
    if len(found) != 1 and G.number_of_edges():
        raise file.error(
            None,
            f"which of the edges' attributes [{listing(found or names)}] is the layer? Name it "
            "with layer=, or for a single layer pass format='layers'",
        )
    name, weights = found[0] if found else "layer", Weights(file)
    for u, v, data in G.edges(data=True):
        if name not in data:
            raise file.error(None, f"the edge ({u!r}, {v!r}) has no attribute {name!r}")
        if "weight" in data:
            data["weight"] = weights.read(0, data["weight"])
    is_ours = LAYER_LIST.format(name) in G.graph

    def checked(keys: Collection[Any], what: str) -> dict[Any, Hashable]:
        return labels_of(
            keys,
            what,
            lambda _, cause: file.error(None, cause),
            ignore_case,
            is_exact=is_ours,
            from_text=False,
        )

    layers = checked(dict.fromkeys(value for *_, value in G.edges(data=name)), "layer")
    for *_, data in G.edges(data=True):
        data[name] = layers[data[name]]
    try:
        return from_networkx(nx.relabel_nodes(G, checked(G, "node")), layer=name)
    except ValueError as error:
        raise file.error(None, f"the list of layers is damaged ({error})") from None


def read_graph(file: TextFile, kind: str) -> nx.Graph:
    """Return the graph with its default values filled in, and its nodes under their names."""
    content = file.content()
    try:
        if kind == "gml":  # NetworkX refuses a pair that is in two layers unless the file says so
            text = re.sub(
                r"\bgraph\s*\[",
                "graph [ multigraph 1",
                re.sub(r"\bmultigraph\s+[01]", "", content.decode("utf-8-sig")),
                count=1,
            )
            G = nx.parse_gml(text, label=None)
        else:
            G = (nx.read_graphml if kind == "graphml" else nx.read_gexf)(io.BytesIO(content))
        for default, items in (
            ("node_default", G.nodes(data=True)),
            ("edge_default", G.edges(data=True)),
        ):
            for *_, data in items:
                data.update(G.graph.get(default, {}) | data)
                hash(tuple(value for name, value in data.items() if role_of(name) == "layer"))
    except Exception as error:  # on a damaged file, these parsers let any kind of error through
        raise file.error(None, f"this is no valid {GRAPH_FORMATS[kind]} ({error})") from None
    # igraph's GraphML numbers its nodes n0, n1, ...
    is_numbered = (
        all(re.fullmatch(r"n\d+", str(node)) for node in G)
        and LAYER_LIST.format("layer") not in G.graph
    )
    for attribute in ("name",) * is_numbered if kind == "graphml" else ("label", "name"):
        names = {node: x for node, x in G.nodes(data=attribute) if isinstance(x, str | int | float)}
        if len(set(names.values())) == len(G):
            for _, data in G.nodes(data=True):
                del data[attribute]
            return nx.relabel_nodes(G, names)
    return G
