"""Adding the rows under a header to a network, with each column in its role."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .._utils.checks import listing, one_or_many
from .._utils.display import counted, in_words
from ..exceptions import Remedy
from .accounts import Origin
from .builder import NetworkBuilder
from .columns import (
    REQUIRED,
    Column,
    find_columns,
    further_targets,
    plain,
    states_direction,
    suggests_direction,
)
from .design import set_aside
from .edge_rows import LayerRows, add_rows
from .events import add_events
from .questions import ask_about_weights, first_rows, keyword_for, unclear_roles
from .rows import Row, Rows
from .slices import Slicing

# The first columns of our own tables and DataFrames, whose labels are just as they were.
_OWN_HEADERS = [*REQUIRED, "weight", "directed"], [*REQUIRED, "directed"]


def add_table(
    builder: NetworkBuilder,
    origin: Origin,
    rows: Rows,
    wanted: dict[str, Column],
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
    found = find_columns(names, {**wanted, **relations}, origin, line)
    needs_layer = not (layer or relations or slicing)
    lacking = [role for role in REQUIRED[: 3 if needs_layer else 2] if not found[role]]
    if lacking or any(len(positions) > 1 for positions in found.values()):
        raise unclear_roles(origin, replace(rows, header=names), wanted | relations, needs_layer)
    columns = {role: positions[0] for role, positions in found.items() if positions}
    _require_labels(origin, names[columns["source"]], names[columns["target"]], builder.two_mode)
    of_study = [columns.pop("network")] if "network" in columns else []
    if slicing:
        _fit_to_slices(slicing, origin, line, names, columns, bool(relations))
    by_relation = {at: names[at] for at in map(columns.pop, relations)}
    rows, of_design = set_aside(builder, origin, rows, columns, layer)
    taken = {*columns.values(), *by_relation, *of_design, *of_study}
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
        _require_one_layer(origin, rows, at, set(_values(at, body, rows.header)))
        further[at] = names[at]
    is_ours = any(rows.header[: len(own)] == own for own in _OWN_HEADERS)
    builder.is_exact |= is_ours
    may_hide_weights = "weight" not in columns and wanted.get("weight") is None and not is_ours
    doubtful = further if may_hide_weights else {}
    is_bare_layer = bool(slicing or layer) and wanted.get("source") is None
    texts = {at: _values(at, rows.sample if slicing else body, rows.header) for at in doubtful}
    if builder.no_answer:
        texts = {at: [x for x in own if x not in builder.no_answer] for at, own in texts.items()}
    ask_about_weights(origin, rows, texts, is_bare_layer)

    if slicing:
        added = add_events(builder, slicing, origin, rows, columns, more_targets, texts)
        ask_about_weights(origin, rows, texts, is_bare_layer)  # with the later zeros
    else:
        added = add_rows(builder, origin, rows, columns, further, layer, by_relation, more_targets)
    for label, others in (
        ("more targets", more_targets),
        ("layers", by_relation),
        ("left out" if slicing else "attributes", further),
    ):
        if others:
            origin.columns[label] = in_words([names[at] or f"column {at}" for at in others])
    _settle_direction(builder, origin, added, names, columns)
    _note_reporters(origin, columns, further, body)
    _refuse_edges_in_title(builder, origin, rows, columns)


def _require_labels(origin: Origin, source: Any, target: Any, two_mode: bool | None) -> None:
    """Refuse typed columns whose cells, as text, would be other nodes than the file means."""
    by_kind = {origin.kinds.get(name): name for name in (source, target)}
    if "nested" in by_kind:
        raise origin.error(
            None,
            f"the column {by_kind['nested']!r} holds lists or records. Give each edge a row with "
            "one label for each end, as pandas' explode and json_normalize do",
        )
    if by_kind.keys() == {"labelled", "numbers"} and not two_mode:
        raise origin.error(
            None,
            f"{by_kind['labelled']!r} has value labels and {by_kind['numbers']!r} has none, so a "
            "node would have two names. Label both or neither; if they are two kinds, say so with ",
            Remedy(two_mode=...),
        )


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


def _values(column: int, body: list[Row], header: list[Any]) -> list[str]:
    """Return the values of a column as text, without blanks."""
    texts = (str(fields[column]) for _, fields in body if fields[column:] and fields != header)
    return list(filter(None, texts))


def _require_one_layer(origin: Origin, rows: Rows, at: int, values: set[str]) -> None:
    if len(values) > 1:
        raise origin.error(
            rows.header_line or None,
            f"is the layer given by the file or by the column {rows.header[at]!r}, which has "
            f"{listing(sorted(values))}?",
            first_rows(rows),
            "For the column pass ",
            Remedy(layer=keyword_for(rows.header, at)),
            ", and for the file ",
            Remedy(layer=False),
        )


def _settle_direction(
    builder: NetworkBuilder,
    origin: Origin,
    layers: list[LayerRows],
    names: list[Any],
    columns: Mapping[str, int],
) -> None:
    source, target = names[columns["source"]], names[columns["target"]]
    unsettled = [layer for layer in layers if layer.directed is None]
    if "reporter" in columns or states_direction(source, target):
        for layer in unsettled:
            layer.directed = True
            layer.reason = (
                "from whoever answered" if "reporter" in columns else "as the header says"
            )
        return
    is_open = builder.directed is None and suggests_direction(source, target)
    if is_open and not all(layer.is_symmetric() for layer in unsettled):
        cause = f"does each edge run one way, from {source!r} to {target!r}? Pass "
        raise origin.error(None, cause, Remedy(directed=True), " or ", Remedy(directed=False))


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
