"""Giving the columns under a header their roles, and asking where two readings give other edges."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .._utils.checks import listing, one_or_many
from .._utils.display import counted, in_words
from ..exceptions import Remedy
from .accounts import Origin
from .builder import NetworkBuilder
from .columns import REQUIRED, Column, find_columns, further_targets, plain, states_direction
from .design import set_aside
from .edge_rows import TICKS, add_rows
from .events import add_events
from .layer_rows import LayerRows
from .order import is_word_of_time
from .rows import Row, Rows
from .slices import Slicing
from .values import is_number, number

# The first columns of our own tables and DataFrames, whose labels are just as they were.
_OWN_HEADERS = [*REQUIRED, "weight", "directed"], [*REQUIRED, "directed"]
_NO_QUANTITY = re.compile(r"|id|index|unnamed0|year|date|time|timestamp|when|wave")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_UNIX_TIME = re.compile(r"\d{9,10}(\.\d+)?")
_MARKS = {"0", "1"}


def add_table(
    builder: NetworkBuilder,
    origin: Origin,
    rows: Rows,
    wanted: Mapping[str, Column],
    layers: Any = None,
    layer: LayerRows | None = None,
) -> None:
    """Add rows under a header. They name their layer, have a column for each, or are of `layer`."""
    names = _with_gephi_direction(rows)
    line = rows.header_line or None
    listed = [] if layers is None else one_or_many(layers)
    relations = {f"layer {i}": name for i, name in enumerate(listed)}
    if relations:  # which leaves no role for a column of layers or weights
        wanted = {**wanted, "layer": False, "weight": False}
    slicing = builder.slicing
    if slicing:
        wanted = {**wanted, "time": slicing.column}
    columns = find_columns(names, {**wanted, **relations}, origin, line)
    if slicing:
        _fit_to_slices(slicing, origin, line, names, columns, bool(relations))
    by_relation = {at: names[at] for at in map(columns.pop, relations)}
    rows, of_design = set_aside(builder, origin, rows, columns, layer)
    taken = {*columns.values(), *by_relation, *of_design}
    more_targets = [
        at for at in further_targets(names, columns["source"], columns["target"]) if at not in taken
    ]
    further = {
        at: name for at, name in enumerate(names) if at not in taken and at not in more_targets
    }
    # The questions below are about whole columns, but a log is too long to keep.
    if not slicing and (further or (layer and "layer" in columns)):
        body = list(rows.body)
        rows = replace(rows, body=iter(body))
    else:
        body = []

    if layer and "layer" in columns:
        at = columns.pop("layer")
        _require_one_layer(origin, line, names[at], _values(at, body, rows.header))
        further[at] = names[at]
    elif not (layer or relations or slicing or "layer" in columns):
        raise _without_layer(origin, line, names, further, rows.sample)
    is_ours = any(rows.header[: len(own)] == own for own in _OWN_HEADERS)
    builder.is_exact |= is_ours
    may_hide_weights = "weight" not in columns and wanted.get("weight") is None and not is_ours
    doubtful = further if may_hide_weights else {}
    is_bare_layer = bool(slicing or layer) and wanted.get("source") is None
    texts = {at: _values(at, rows.sample if slicing else body, rows.header) for at in doubtful}
    _ask_about_weights(origin, line, doubtful, texts, is_bare_layer)

    if slicing:
        added = add_events(builder, slicing, origin, rows, columns, more_targets, texts)
        _ask_about_weights(origin, line, doubtful, texts, is_bare_layer)  # with the later zeros
    else:
        added = add_rows(builder, origin, rows, columns, further, layer, by_relation, more_targets)
    for label, others in (
        ("more targets", more_targets),
        ("layers", by_relation),
        ("left out" if slicing else "attributes", further),
    ):
        if others:
            origin.columns[label] = in_words([names[at] or f"column {at}" for at in others])
    _settle_direction(added, names, columns)
    _note_reporters(origin, columns, further, body)
    _refuse_edges_in_title(builder, origin, rows, columns)


def _fit_to_slices(
    slicing: Slicing,
    origin: Origin,
    line: int | None,
    names: list[Any],
    columns: Mapping[str, int],
    has_relations: bool,
) -> None:
    """Slices are the layers, unless a study is to have a network for each."""
    if has_relations or "other layer" in columns:
        raise origin.error(
            line, "to be cut by ", Remedy(time=...), ", each row must be an edge of one layer"
        )
    if slicing.keeps_layers:
        if "layer" not in columns:
            raise origin.error(
                line,
                "a study has a network for each slice, so name its column of layers with ",
                Remedy(layer=...),
                ". For the slices as the layers of one network, read no study",
            )
    elif "layer" in columns:
        name = names[columns["layer"]]
        raise origin.error(
            line,
            f"the layers can be the slices of time or the values of {name!r}, not both. To "
            "merge those in each slice, pass ",
            Remedy(layer=False),
            ". For a network of them in each slice, read the file with nxm.read_study, or "
            "--study in the command, and with ",
            Remedy(layer=name),
        )


def _with_gephi_direction(rows: Rows) -> list[Any]:
    """Gephi's "Type" holds no layers, but the direction."""
    names = list(rows.header)
    for at, name in enumerate(names):
        if plain(name) == "type":
            values = set(map(plain, _values(at, rows.sample, rows.header)))
            if values and values <= {"directed", "undirected"}:
                names[at] = "directed"
    return names


def _values(column: int, body: list[Row], header: list[Any]) -> set[str]:
    """Return the different values of a column, without blanks."""
    return {str(fields[column]) for _, fields in body if fields[column:] and fields != header} - {
        ""
    }


def _require_one_layer(origin: Origin, line: int | None, name: Any, values: set[str]) -> None:
    if len(values) > 1:
        raise origin.error(
            line,
            f"is the layer given by the file or by the column {name!r}, which has "
            f"{listing(sorted(values))}? For the column pass ",
            Remedy(layer=name),
            ", and for the file ",
            Remedy(layer=False),
        )


def _ask_about_weights(
    origin: Origin,
    line: int | None,
    further: Mapping[int, Any],
    cells: Mapping[int, set[str]],
    is_bare_layer: bool,
) -> None:
    """Refuse a column of numbers that would give other edges as the weight than as an attribute.

    That is a column of 0 and 1, which may mark the ties among the listed pairs, and the only
    further column if it has a 0 or if the table is nothing but ``from to number``.
    """
    for at, name in further.items():
        if _NO_QUANTITY.fullmatch(plain(name)):
            continue
        texts = {TICKS.get(text.casefold(), text) if len(text) > 1 else text for text in cells[at]}
        if not texts or not all(map(is_number, texts)):
            continue
        values = set(map(number, texts))
        is_mark = 0 in values and values <= {0, 1}
        if is_mark or (len(further) == 1 and min(values) >= 0 and (0 in values or is_bare_layer)):
            column = at if name == f"column {at}" else name
            effect = ", so that a row with 0 is no edge" if 0 in values else ""
            raise origin.error(
                line,
                f"is the column {column!r} the weight{effect}? If so, pass ",
                Remedy(weight=column),
                "; if not, pass ",
                Remedy(weight=False),
            )


def _settle_direction(
    layers: list[LayerRows], names: list[Any], columns: Mapping[str, int]
) -> None:
    if "reporter" in columns:
        reason = "from whoever answered"
    elif states_direction(names[columns["source"]], names[columns["target"]]):
        reason = "as the header says"
    else:
        return
    for layer in layers:
        if layer.directed is None:
            layer.directed = True
            layer.reason = reason


def _note_reporters(
    origin: Origin, columns: Mapping[str, int], further: Mapping[int, Any], body: list[Row]
) -> None:
    """Point to a column that holds now one end and now the other: it may say who answered."""
    if "reporter" in columns:
        return
    source, target = columns["source"], columns["target"]
    for at, name in further.items():
        if body and all(fields[at] in (fields[source], fields[target]) for _, fields in body):
            n_turned = sum(fields[at] != fields[source] for _, fields in body)
            if 0 < n_turned < len(body):
                origin.notes.append(
                    f"the column {name} is the target in {counted(n_turned, 'row')} and otherwise "
                    "the source; name it as the reporter to turn each tie to run from there"
                )


def _refuse_edges_in_title(
    builder: NetworkBuilder, origin: Origin, rows: Rows, columns: Mapping[str, int]
) -> None:
    for line, fields in rows.title:
        if len(fields) != len(rows.header):
            continue
        ends = [fields[columns[role]] for role in REQUIRED if role in columns]
        known = builder.node_keys().keys() | builder.layers.keys()
        if all(ends) and known.intersection(ends[2:] or ends):
            raise origin.error(line, "this looks like an edge, but it is above the header")


def _without_layer(
    origin: Origin,
    line: int | None,
    names: list[Any],
    further: Mapping[int, Any],
    sample: list[Row],
) -> Exception:
    def could_be_relation(at: int) -> bool:
        return all(
            is_number(text) or text.casefold() in TICKS for text in _values(at, sample, names)
        )

    def holds_times(at: int) -> bool:
        texts = _values(at, sample, names)
        are_dates = bool(texts) and all(map(_ISO_DATE.match, texts))
        return are_dates or (is_word_of_time(names[at]) and not texts <= _MARKS)

    relations = [name for at, name in further.items() if name != "" and could_be_relation(at)]
    cause = f"none of the columns {listing(names)} is the layer; "
    for at in filter(holds_times, further):
        texts = _values(at, sample, names)
        are_moments = all(_ISO_DATE.match(text) or _UNIX_TIME.fullmatch(text) for text in texts)
        if are_moments:
            slices = Remedy(time=names[at], every="month")
            return origin.error(
                line,
                f"{cause}to cut the rows into slices of time, pass ",
                slices,
                " (or hour, day, week or year), or for a single layer ",
                Remedy(layer=False),
            )
        return origin.error(
            line,
            f"{cause}for a layer at each time pass ",
            Remedy(layer=names[at]),
            ", for longer slices ",
            Remedy(time=names[at]),
            " with ",
            Remedy(every=...),
            ", or for a single layer ",
            Remedy(layer=False),
        )
    if len(relations) > 1:
        return origin.error(
            line, cause, "if each relation has a column, pass ", Remedy(layers=relations)
        )
    return origin.error(
        line,
        cause,
        "name it with ",
        Remedy(layer=...),
        ", or for a single layer pass ",
        Remedy(layer=False),
    )
