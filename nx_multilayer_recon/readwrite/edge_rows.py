"""What a row of edges declares. Every format that has such rows hands them to `add_rows`."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from .._utils.checks import listing, one_or_many
from .builder import Attributes, LayerRows, NetworkBuilder
from .columns import REQUIRED, Column, find_columns, further_targets, plain, states_direction
from .files import TextFile
from .rows import Row, Rows
from .values import Weights, is_number, typed_values, unguarded

NODE_PREFIX = "node."  # of the columns that hold the attributes of declared nodes
# The first columns of our own tables and DataFrames, whose labels are just as they were.
_OWN_HEADERS = [*REQUIRED, "weight", "directed"], [*REQUIRED, "directed"]
_TRUTH = dict.fromkeys(["true", "yes", "1", "directed"], True) | dict.fromkeys(
    ["false", "no", "0", "undirected"], False
)
_TICKS = dict.fromkeys(["true", "yes", *"xy✓✔☑✅"], "1") | dict.fromkeys(
    ["false", "no", "", *"n☐"], "0"
)


def add_table(
    builder: NetworkBuilder,
    origin: Any,
    rows: Rows,
    wanted: Mapping[str, Column],
    layers: Any = None,
    layer: LayerRows | None = None,
) -> None:
    """Add rows under a header. They name their layer, have a column for each, or are of one."""
    names, line = list(rows.header), rows.header_line or None
    for at, name in enumerate(names):  # Gephi's "Type" holds no layers, but the direction
        values = {plain(fields[at]) for _, fields in rows.sample if fields[at:]} - {""}
        if plain(name) == "type" and values and values <= {"directed", "undirected"}:
            names[at] = "directed"
    relations = {
        f"layer {i}": name for i, name in enumerate(() if layers is None else one_or_many(layers))
    }
    columns = find_columns(names, {**wanted, **relations}, origin, line)
    further = {i: name for i, name in enumerate(names) if i not in columns.values()}
    more_targets = [
        i for i in further_targets(names, columns["source"], columns["target"]) if i in further
    ]
    if more_targets:
        further = {i: name for i, name in further.items() if i not in more_targets}
        rows = replace(rows, body=_a_row_per_target(rows, [columns["target"], *more_targets]))
    if layer or relations:
        further |= {
            i: names[i]
            for role, i in columns.items()
            if role == "layer" or (relations and role == "weight")
        }
        columns = {role: i for role, i in columns.items() if i not in further}
    elif "layer" not in columns:
        raise origin.error(line, _without_layer(names, further, rows.sample))
    if layer and "weight" not in columns and len(further) == 1:
        ((at, name),) = further.items()
        if plain(name) not in ("year", "date", "time", "timestamp", "id") and _holds_numbers(
            at, rows.sample
        ):
            columns["weight"], further = at, {}
    builder.is_exact |= any(rows.header[: len(own)] == own for own in _OWN_HEADERS)
    by_relation = {at: names[at] for at in map(columns.pop, relations)}
    added = add_rows(builder, origin, rows, columns, further, layer, by_relation)
    for each in (
        added if states_direction(names[columns["source"]], names[columns["target"]]) else ()
    ):
        each.directed = each.directed is not False
    for number, fields in rows.title:
        ends = [
            fields[columns[role]]
            for role in REQUIRED
            if role in columns and fields[columns[role] :]
        ]
        known = builder.node_keys().keys() | builder.layers.keys()
        if len(fields) == len(names) and all(ends) and known.intersection(ends[2:] or ends):
            raise origin.error(number, "this looks like an edge, but it is above the header")


def _a_row_per_target(rows: Rows, targets: list[int]) -> Iterator[Row]:
    """Repeat a respondent's row for each person named, and keep it if there is none."""
    for line, fields in rows.body:
        named = [fields[at] for at in targets if fields[at:] and fields[at] != ""]
        if not named or fields == rows.header:
            yield line, fields
            continue
        for name in named:
            yield line, [*fields[: targets[0]], name, *fields[targets[0] + 1 :]]


def add_rows(
    builder: NetworkBuilder,
    origin: Any,
    rows: Rows,
    columns: Mapping[str, int],
    further: Mapping[int, Any] | None = None,
    layer: LayerRows | None = None,
    relations: Mapping[int, Any] | None = None,
) -> list[LayerRows]:
    """Add rows whose `columns` are known by role. Return the layers that they went to."""
    width, weights = len(rows.header), Weights(origin, builder.decimal)
    body, attributes_of = _with_attributes(origin, rows, further or {}, builder.decimal)
    source, target = columns["source"], columns["target"]
    named, other, weight, direction = map(
        columns.get, ("layer", "other layer", "weight", "directed")
    )
    by_column = {at: builder.layer(name, origin) for at, name in (relations or {}).items()}
    own, last_name, first_heading = layer, None, rows.header[source]
    for line, fields in body:
        if len(fields) != width and (len(fields) < width or any(fields[width:])):
            raise origin.error(line, f"the row has {len(fields)} fields, but the table has {width}")
        u, v, name = fields[source], fields[target], None if named is None else fields[named]
        if u == first_heading and fields[:width] == rows.header:  # joined files repeat it
            continue
        attributes = attributes_of(fields, v == "") if further else {}
        if weight is not None and fields[weight] != "":
            attributes["weight"] = weights.read(line, fields[weight])
        if v != "" and (u == "" or name == ""):
            raise origin.error(line, f"the edge has no {'source' if u == '' else 'layer'}")
        if v == "" and "weight" in attributes:
            raise origin.error(
                line, "the row has a weight but no target; if it is a total, remove it"
            )
        if name != last_name:
            own, last_name = layer if name == "" else builder.layer(name, origin), name
        if own and direction is not None and fields[direction] != "":
            _declare_direction(own, line, fields[direction])
        if v == "":
            builder.declare(origin, line, u, own, attributes)
        elif other is not None and fields[other] not in ("", name):
            builder.add_edge_between(origin, line, (u, name, v, fields[other]), attributes)
        elif own:
            own.add_edge(line, u, v, attributes)
        if by_column and v != "":
            for at, relation in by_column.items():
                tick = _TICKS.get(str(fields[at]).casefold(), fields[at])
                if value := weights.read(line, tick):
                    relation.add_edge(line, u, v, attributes | {"weight": value})
            # A pair without any relation still names two nodes.
            builder.nodes.update({node: builder.nodes.get(node, {}) for node in (u, v)})
    weights.finish()
    return [each for each in builder.layers.values() if each.origin is origin]


def _with_attributes(
    origin: Any, rows: Rows, further: Mapping[int, Any], decimal: str | None
) -> tuple[Iterable[Row], Callable[[list[Any], bool], Attributes]]:
    """Return the rows, and a function from a row to its edge's or its node's attributes."""
    names = {i: f"column {i}" if name in ("", "weight") else name for i, name in further.items()}
    if len(set(names.values())) < len(names):
        raise origin.error(rows.header_line, "two columns have the same name")
    body, typed = list(rows.body) if further else rows.body, {}
    if isinstance(origin, TextFile):  # a column's type depends on all of its rows
        for i in further:
            texts = (
                fields[i]
                for _, fields in body
                if fields[i:] and fields[i] and fields != rows.header
            )
            typed[i], names[i] = (
                typed_values(texts, decimal or origin.usual_decimal),
                unguarded(names[i]),
            )

    def attributes_of(fields: list[Any], is_node: bool) -> Attributes:
        found = {
            name: typed[i][fields[i]] if typed else fields[i]
            for i, name in names.items()
            if not (isinstance(fields[i], str) and not fields[i])
        }
        if not is_node:
            return found
        return {
            k.removeprefix(NODE_PREFIX): x
            for k, x in found.items()
            if str(k).startswith(NODE_PREFIX)
        }

    return body, attributes_of


def _declare_direction(layer: LayerRows, line: int, text: Any) -> None:
    directed = _TRUTH.get(str(text).casefold())
    if directed is None:
        raise layer.origin.error(line, f"directed must be true or false, not {text!r}")
    if layer.directed not in (None, directed):
        raise layer.origin.error(line, "the layer is both directed and undirected")
    layer.directed = directed


def _holds_numbers(column: int, sample: list[Row], also: Collection[str] = ("",)) -> bool:
    texts = (str(fields[column]).casefold() for _, fields in sample if fields[column:])
    return all(is_number(text) or text in also for text in texts)


def _without_layer(names: list[Any], further: Mapping[int, Any], sample: list[Row]) -> str:
    relations = [
        name for at, name in further.items() if name != "" and _holds_numbers(at, sample, _TICKS)
    ]
    cause = f"none of the columns {listing(names)} is the layer"
    if len(relations) > 1:
        listed = json.dumps(relations, default=str, ensure_ascii=False)
        return f"{cause}; if each relation has a column, pass layers={listed}"
    return f"{cause}; name it with layer=, or for a single layer pass format='layers'"
