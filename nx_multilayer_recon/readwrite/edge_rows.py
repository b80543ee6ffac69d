"""From rows of edges to the graph of each layer. Every format with such rows calls `add_rows`."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import TYPE_CHECKING, Any

import networkx as nx

from .._data.direction import ROUNDING
from .._data.layers import empty_graph
from .._utils.memory import without_collecting
from ..exceptions import Remedy
from ..graph import MultilayerGraph
from .accounts import Origin
from .labels import NO_ONE, codes_that_are_nodes
from .rows import Row, Rows, trimmed
from .values import Weights, typed_values, unguarded

if TYPE_CHECKING:
    from .builder import NetworkBuilder

Attributes = dict[Any, Any]
Pair = tuple[Any, Any]

NODE_PREFIX = "node."  # of the columns that hold the attributes of declared nodes
TICKS = dict.fromkeys(["true", "yes", *"xy✓✔☑✅"], "1") | dict.fromkeys(
    ["false", "no", "", *"n☐"], "0"
)
_TRUTH = dict.fromkeys(["true", "yes", "1", "directed"], True) | dict.fromkeys(
    ["false", "no", "0", "undirected"], False
)
_NO_ANSWER, _NO_ONE, _NO_WEIGHT = "without an answer", "naming no one", "of weight 0"


@dataclass
class LayerRows:
    """The rows of one layer, with the weights of repeated rows added up."""

    origin: Origin  # of the rows that are being added
    directed: bool | None = None  # as the file declares it
    reason: str = "as the file says"  # for that direction
    is_matrix: bool = False  # so it lists each pair both ways, and that is no repetition
    weighs_one: bool = False  # an edge without a weight does, by the format's own rule
    nodes: dict[Any, Attributes] = field(default_factory=dict)
    edges: dict[Pair, Attributes] = field(default_factory=dict)
    lines: list[int] = field(default_factory=list)  # where each edge first appears
    origins: list[Origin] = field(default_factory=list)
    unknown_pairs: dict[Pair, None] = field(default_factory=dict)
    unanswered: dict[Any, None] = field(default_factory=dict)  # sources with "no answer" as target
    named_no_one: set[Any] = field(default_factory=set)  # sources whose answer is "nobody"
    adds_both_ways: bool = False  # if undirected, even where it lists every edge both ways alike
    _repeats: Counter[Pair] = field(default_factory=Counter)
    _lost_weights: bool = False  # a row with a weight was merged with one without

    def add_edge(self, line: int, u: Any, v: Any, attributes: Attributes) -> bool:
        """Add an edge, or merge it with an earlier one. Tell whether it is one: 0 is no edge."""
        if attributes.get("weight") == 0:
            self.add_nodes(u, v)
            return False
        earlier = self.edges.setdefault((u, v), attributes)
        if earlier is attributes:
            self.lines.append(line)
            self.origins.append(self.origin)
        else:
            self._repeats[u, v] += 1
            self._add_weights(earlier, attributes)
            _merge(earlier, attributes, self.origin, line)
        return True

    def add_nodes(self, *nodes: Any) -> None:
        for node in nodes:
            self.nodes.setdefault(node, {})

    def add_unknown_pair(self, u: Any, v: Any) -> None:
        self.add_nodes(u, v)
        self.unknown_pairs[u, v] = None

    def add_network(self, network: MultilayerGraph) -> None:
        """Add a network of one layer, under its labels as text, as other files have them."""
        (G,) = network.layers.values()
        self.directed = G.is_directed()
        self.nodes.update({str(node): data for node, data in network.node_attributes().items()})
        for u, v, data in G.edges(data=True):
            self.add_edge(0, str(u), str(v), data)
        for kind, named, _ in network.unobserved._statements:
            if kind == "pairs":
                self.unknown_pairs.update({(str(u), str(v)): None for u, v in named})
            else:
                self.unanswered.update(dict.fromkeys(map(str, named)))

    def drop_first_edge(self) -> None:
        """Take back an edge that turned out to be a title or a header."""
        del self.edges[next(iter(self.edges))]
        origin = self.origins.pop(0)
        origin.n_rows -= 1
        origin.comments.add(self.lines.pop(0))

    def place_of(self, node: Any) -> tuple[Origin, int] | None:
        """Return where a node is first in an edge."""
        places = zip(self.origins, self.lines, self.edges, strict=True)
        return next(((origin, line) for origin, line, pair in places if node in pair), None)

    def absorb(self, other: "LayerRows", label: Mapping[Any, Hashable]) -> None:
        """Add another's rows under their labels, which merges the texts that stand for one node."""
        self.nodes.update({label[node]: attributes for node, attributes in other.nodes.items()})
        self.unknown_pairs.update({(label[u], label[v]): None for u, v in other.unknown_pairs})
        self.unanswered.update({label[node]: None for node in other.unanswered})
        self.named_no_one.update(label[node] for node in other.named_no_one)
        self._lost_weights |= other._lost_weights
        for (u, v), n_repeats in other._repeats.items():
            self._repeats[label[u], label[v]] += n_repeats
        rows = zip(other.origins, other.lines, other.edges.items(), strict=True)
        for origin, line, ((u, v), attributes) in rows:
            self.origin = origin
            self.add_edge(line, label[u], label[v], attributes)

    def complete_weights(self, counts_rows: bool = False) -> None:
        """Leave no layer weighted in part, unless its file has left some weights blank.

        In a layer without weights whose rows repeat, every edge weighs its number of rows.
        """
        if not (counts_rows or self._repeats or self.weighs_one) or self._lost_weights:
            return
        is_weighted = any("weight" in attributes for attributes in self.edges.values())
        if self.weighs_one if is_weighted else (counts_rows or self._repeats):
            for pair, attributes in self.edges.items():
                attributes.setdefault("weight", 1 + self._repeats[pair])

    def listings(self) -> Iterator[tuple[str, int, Pair]]:
        """Say how each edge, by its number, is listed: "one way", "both ways" or "unequal"."""
        for number, ((u, v), attributes) in enumerate(self.edges.items()):
            if u == v:
                continue
            reverse = self.edges.get((v, u))
            if reverse is None:
                yield "one way", number, (u, v)
            else:
                weights = reverse.get("weight", 1), attributes.get("weight", 1)
                is_equal = math.isclose(*weights, rel_tol=ROUNDING)
                yield "both ways" if is_equal else "unequal", number, (u, v)

    def is_symmetric(self) -> bool:
        return all(kind == "both ways" for kind, _, _ in self.listings())

    def has_returns(self) -> bool:
        return not self.edges.keys().isdisjoint((v, u) for u, v in self.edges if u != v)

    def to_graph(self, directed: bool, label: Mapping[Any, Hashable]) -> nx.Graph:
        edges = self._undirected_edges() if not directed and self.has_returns() else self.edges
        G = empty_graph(directed)
        G.add_nodes_from((label[node], attributes) for node, attributes in self.nodes.items())
        G.add_nodes_from(label[node] for node in dict.fromkeys(chain.from_iterable(edges)))
        # The attributes are ours to give away, and add_edges_from would spend its time on copies.
        forth = G._adj
        back = G._pred if directed else forth
        for (source, target), attributes in edges.items():
            u = label[source]
            v = label[target]
            forth[u][v] = back[v][u] = attributes
        return G

    def _undirected_edges(self) -> dict[Pair, Attributes]:
        """Merge the two ways of each pair. Their weights add up, unless all are listed twice."""
        adds_up = self.adds_both_ways or not self.is_symmetric()
        if adds_up:
            self.complete_weights(counts_rows=True)
        edges: dict[Pair, Attributes] = {}
        rows = zip(self.origins, self.lines, self.edges.items(), strict=True)
        for origin, line, ((u, v), attributes) in rows:
            if (v, u) not in edges:
                edges[u, v] = attributes
                continue
            if adds_up:
                self._add_weights(edges[v, u], attributes)
            if not self.is_matrix:
                _merge(edges[v, u], attributes, origin, line)
        return edges

    def _add_weights(self, edge: Attributes, repeat: Attributes) -> None:
        if self.weighs_one or ("weight" in edge and "weight" in repeat):
            edge["weight"] = edge.get("weight", 1) + repeat.get("weight", 1)
        elif "weight" in edge or "weight" in repeat:  # a sum with an unknown part is unknown
            edge.pop("weight", None)
            self._lost_weights = True


class _Values(list):
    """What repeated rows hold, as distinct from a list in a user's own cell."""


def _merge(edge: Attributes, repeat: Attributes, origin: Origin, line: int) -> None:
    """Fold a repeated row into its edge. Attributes that differ become a list of the values."""
    origin.merged.add(line)
    for name, value in repeat.items():
        if name != "weight" and edge.setdefault(name, value) != value:
            origin.differing[name] = None
            if not isinstance(edge[name], _Values):
                edge[name] = _Values([edge[name]])
            edge[name].extend(value if isinstance(value, _Values) else [value])


@without_collecting()
def add_rows(
    builder: "NetworkBuilder",
    origin: Origin,
    rows: Rows,
    columns: Mapping[str, int],
    further: Mapping[int, Any] | None = None,
    layer: LayerRows | None = None,
    relations: Mapping[int, Any] | None = None,
    more_targets: Sequence[int] = (),
) -> list[LayerRows]:
    """Add rows whose `columns` are known by role. Return the layers that they went to.

    A row's layer is named in a column, or is `layer`, or each of `relations` has a column.
    `further` columns hold attributes, and `more_targets` the other people whom a source names.
    The role "total" is a weight that has been added up from checked ones, and so is never a code.
    """
    if builder.no_answer:  # what a code means depends on all the rows
        listed = list(rows.body)
        rows = replace(rows, body=iter(listed))
        targets = [columns["target"], *more_targets]
        values = [*(relations or ())]
        if "weight" in columns:
            values += [columns[role] for role in ("weight", "total") if role in columns]
        builder.coded_nodes |= codes_that_are_nodes(
            builder.no_answer, origin, listed, columns, targets, values
        )
    body, attributes_of = _with_attributes(origin, rows, further or {}, builder.decimal)
    by_column = {at: builder.layer(name, origin) for at, name in (relations or {}).items()}
    adder = _Adder(builder, origin, columns, by_column, more_targets, rows.blanks_na)
    width = len(rows.header)
    source, target = columns["source"], columns["target"]
    named, weight, total, direction = map(columns.get, ("layer", "weight", "total", "directed"))
    read_weight = adder.weights.read
    # Most tables have nothing but one edge in each row, which needs few of the checks.
    is_plain = not (
        by_column
        or more_targets
        or builder.no_answer
        or columns.keys() & {"reporter", "other layer"}
    )
    is_wide = (
        bool(by_column)
        and columns.keys() == {"source", "target"}
        and not (more_targets or builder.no_answer)
    )
    own = layer
    last_name = None
    last_line = 0
    n_rows = 0
    first_heading = str(rows.header[source])  # a DataFrame's 0, 1, 2 may well be a row
    for line, fields in body:
        if len(fields) != width and (len(fields) < width or any(fields[width:])):
            raise wrong_width(origin, line, fields, width, follows_gap=0 < last_line < line - 1)
        last_line = line
        n_rows += 1
        u, v = fields[source], fields[target]
        if u == first_heading and fields[:width] == rows.header:  # joined files repeat it
            origin.skipped["that repeat the header"] += 1
            continue
        name = None if named is None else fields[named]
        if name != last_name:
            own = layer if name == "" else builder.layer(name, origin)
            last_name = name
        if direction is not None and own and fields[direction] != "":
            _declare_direction(own, line, fields[direction])
        if is_plain and own and u != "" and v != "":
            attributes = attributes_of(fields, False) if further else {}
            if weight is not None and fields[weight] != "":
                attributes["weight"] = read_weight(line, fields[weight])
            elif total is not None and fields[total] != "":
                attributes["weight"] = fields[total]
            if not own.add_edge(line, u, v, attributes):
                origin.skipped[_NO_WEIGHT] += 1
            continue
        if is_wide and u != "" and v != "":
            cause = adder.add_relations(
                line, fields, u, v, attributes_of(fields, False) if further else {}
            )
        else:
            cause = adder.add(line, fields, own, attributes_of)
        if cause:
            origin.skipped[cause] += 1
    adder.weights.finish()
    origin.n_rows += n_rows
    for role, at in columns.items():
        origin.columns[role] = rows.header[at]
    return [each for each in builder.layers.values() if each.origin is origin]


def wrong_width(
    origin: Origin, line: int, fields: list[str], width: int, follows_gap: bool
) -> Exception:
    cause = f"the row has {len(fields)} fields, but the table has {width}"
    if follows_gap:
        heading = " ".join(trimmed(fields))
        cause += (
            f". If a second table starts here, with {heading[:60]!r}, give it a file of its own"
        )
    return origin.error(line, cause)


class _Adder:
    """Adds a row that is more than a plain edge: a declaration, several edges, or no answer."""

    def __init__(
        self,
        builder: "NetworkBuilder",
        origin: Origin,
        columns: Mapping[str, int],
        by_column: Mapping[int, LayerRows],
        more_targets: Sequence[int],
        blanks_na: bool,
    ) -> None:
        self.builder = builder
        self.origin = origin
        self.columns = columns
        self.by_column = by_column
        self.targets = [columns["target"], *more_targets]
        self.has_codes = bool(builder.no_answer)
        self.blank_is_code = "" in builder.no_answer or (blanks_na and "NA" in builder.no_answer)
        self.weights = Weights(origin, builder.decimal)

    def _is_code(self, value: Any) -> bool:
        return self.blank_is_code if value == "" else value in self.builder.no_answer

    def _is_no_node(self, end: Any) -> bool:
        return self._is_code(end) and end not in self.builder.coded_nodes

    def add(
        self,
        line: int,
        fields: list[Any],
        layer: LayerRows | None,
        attributes_of: Callable[[list[Any], bool], Attributes],
    ) -> str | None:
        """Return why the row was skipped, if it was."""
        cell = {role: fields[at] for role, at in self.columns.items()}
        u = cell["source"]
        named = [fields[at] for at in self.targets if fields[at] != ""]
        if not named:
            if cell.get("weight", "") != "" and cell["weight"] not in self.builder.no_answer:
                self.weights.read(line, cell["weight"])
                raise self.origin.error(
                    line, "the row has a weight but no target; if it is a total, remove it"
                )
            if u != "" and self._is_no_node(u):
                return _NO_ANSWER
            if u != "" and layer and self.blank_is_code and not self.builder.is_exact:
                layer.unanswered[u] = None
            self.builder.declare(self.origin, line, u, layer, attributes_of(fields, True))
            return None
        if u == "" or cell.get("layer") == "":
            if self.blank_is_code:
                return _NO_ANSWER
            cause = f"the edge has no {'source' if u == '' else 'layer'}; to skip such rows, pass "
            raise self.origin.error(line, cause, Remedy(unknown=[""]))
        causes = []
        for v in named:
            ends = self._from_reporter(line, u, v, cell.get("reporter", u))
            causes.append(
                self._add_pair(line, fields, cell, ends, layer, attributes_of(fields, False))
            )
        return causes[0] if all(causes) else None

    def _from_reporter(self, line: int, u: Any, v: Any, reporter: Any) -> tuple[Any, Any]:
        if reporter not in (u, v):
            raise self.origin.error(
                line, f"the reporter {reporter!r} is neither end of the tie {u!r} - {v!r}"
            )
        return (u, v) if reporter == u else (v, u)

    def _add_pair(
        self,
        line: int,
        fields: list[Any],
        cell: Mapping[str, Any],
        ends: tuple[Any, Any],
        layer: LayerRows | None,
        attributes: Attributes,
    ) -> str | None:
        u, v = ends
        if self.has_codes and (codes := list(filter(self._is_no_node, ends))):
            self.builder.coded_ends.setdefault(codes[-1], (self.origin, line))
            names_no_one = u not in codes and NO_ONE.fullmatch(str(v))
            for each in [layer] if layer else self.by_column.values():
                each.add_nodes(*(node for node in ends if node not in codes))
                if names_no_one:
                    each.named_no_one.add(u)
                elif u not in codes:
                    each.unanswered[u] = None
            return _NO_ONE if names_no_one else _NO_ANSWER
        if layer is None:
            return self.add_relations(line, fields, u, v, attributes)
        weight = cell.get("weight", "")
        if cell.get("total", "") != "":
            attributes["weight"] = cell["total"]
        elif "weight" in cell and self._is_code(weight):
            layer.add_unknown_pair(u, v)
            return _NO_ANSWER
        elif weight != "":
            attributes["weight"] = self.weights.read(line, weight)
        if cell.get("other layer", "") not in ("", cell.get("layer")):
            between = u, cell["layer"], v, cell["other layer"]
            self.builder.add_edge_between(self.origin, line, between, attributes)
            return None  # the builder has counted it
        return None if layer.add_edge(line, u, v, attributes) else _NO_WEIGHT

    def add_relations(
        self, line: int, fields: list[Any], u: Any, v: Any, attributes: Attributes
    ) -> str | None:
        cause: str | None = _NO_WEIGHT
        for at, relation in self.by_column.items():
            if fields[at] == "0" and not self.has_codes:
                continue
            if self.has_codes and self._is_code(fields[at]):
                relation.add_unknown_pair(u, v)
                cause = cause and _NO_ANSWER
            elif weight := self.weights.read(
                line, TICKS.get(str(fields[at]).casefold(), fields[at])
            ):
                relation.add_edge(line, u, v, attributes | {"weight": weight})
                cause = None
        # A pair without any relation still names two nodes.
        self.builder.nodes.setdefault(u, {})
        self.builder.nodes.setdefault(v, {})
        return cause


def _with_attributes(
    origin: Origin, rows: Rows, further: Mapping[int, Any], decimal: str | None
) -> tuple[Iterable[Row], Callable[[list[Any], bool], Attributes]]:
    """Return the rows, and a function from a row to its edge's or its node's attributes."""
    names = {i: f"column {i}" if name in ("", "weight") else name for i, name in further.items()}
    if len(set(names.values())) < len(names):
        raise origin.error(rows.header_line, "two columns have the same name")
    body = list(rows.body) if further else rows.body
    typed = {}
    if origin.holds_text:  # a column's type depends on all of its rows
        for i in further:
            texts = (
                fields[i]
                for _, fields in body
                if fields[i:] and fields[i] and fields != rows.header
            )
            typed[i] = typed_values(texts, decimal or origin.usual_decimal)
            names[i] = unguarded(names[i])

    def attributes_of(fields: list[Any], is_node: bool) -> Attributes:
        found = {
            name: typed[i][fields[i]] if typed else fields[i]
            for i, name in names.items()
            if not (isinstance(fields[i], str) and not fields[i])
        }
        if not is_node:
            return found
        return {
            name.removeprefix(NODE_PREFIX): value
            for name, value in found.items()
            if str(name).startswith(NODE_PREFIX)
        }

    return body, attributes_of


def _declare_direction(layer: LayerRows, line: int, text: Any) -> None:
    directed = _TRUTH.get(str(text).casefold())
    if directed is None:
        raise layer.origin.error(line, f"directed must be true or false, not {text!r}")
    if layer.directed not in (None, directed):
        raise layer.origin.error(line, "the layer is both directed and undirected")
    layer.directed = directed
