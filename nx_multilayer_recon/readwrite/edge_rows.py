"""What a row of edges declares. Every format that has such rows hands them to `add_rows`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from .._utils.memory import without_collecting
from .accounts import Origin
from .builder import NetworkBuilder
from .codes import NO_ONE, codes_that_are_nodes
from .files import TextFile
from .layer_rows import Attributes, LayerRows
from .rows import Row, Rows, trimmed
from .values import Weights, typed_values, unguarded

NODE_PREFIX = "node."  # of the columns that hold the attributes of declared nodes
TICKS = dict.fromkeys(["true", "yes", *"xy✓✔☑✅"], "1") | dict.fromkeys(
    ["false", "no", "", *"n☐"], "0"
)
_TRUTH = dict.fromkeys(["true", "yes", "1", "directed"], True) | dict.fromkeys(
    ["false", "no", "0", "undirected"], False
)
_NO_ANSWER, _NO_ONE, _NO_WEIGHT = "without an answer", "naming no one", "of weight 0"


@without_collecting()
def add_rows(
    builder: NetworkBuilder,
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
        builder: NetworkBuilder,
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
            raise self.origin.error(line, f"the edge has no {'source' if u == '' else 'layer'}")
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
    if isinstance(origin, TextFile):  # a column's type depends on all of its rows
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
