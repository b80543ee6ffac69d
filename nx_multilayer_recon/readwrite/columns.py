"""Which column of an edge table holds what, and what each row then declares."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from .._utils.checks import listing, suggestion
from .builder import Attributes, NetworkBuilder, Origin

Column: TypeAlias = str | int | None

ENDS = ("source", "target")
REQUIRED = (*ENDS, "layer")
# A column that is named exactly like its role wins over the other wordings.
WORDINGS = {
    "source": "source from src sender origin ego sourceid sourcenode fromnode fromnodeid nodefrom",
    "target": "target to dst dest receiver recipient destination alter targetid targetnode tonode "
    "tonodeid nodeto",
    "layer": "layer type relation relationship relationtype edgetype layerid layername network",
    "weight": "weight weights value count strength edgeweight",
    "directed": "directed",
}
# In a file without a layer column these could just as well be the first edge.
_NUMBERED = {"source": "node1 actor1 id1 nodea u i", "target": "node2 actor2 id2 nodeb v j"}
_TRUTH = dict.fromkeys(["true", "yes", "1", "directed"], True) | dict.fromkeys(
    ["false", "no", "0", "undirected"], False
)


def plain(name: Any) -> str:
    return "".join(filter(str.isalnum, str(name).casefold()))


def role_of(name: Any, *, numbered: bool = True) -> str | None:
    for role, wordings in (*WORDINGS.items(), *(_NUMBERED.items() if numbered else ())):
        if plain(name) in wordings.split():
            return role
    return None


def matching_columns(names: Sequence[Any], wanted: Mapping[str, Column]) -> dict[str, list[int]]:
    """Return the positions that could hold each role, by the keywords or else by the wording."""
    found: dict[str, list[int]] = {}
    for role, given in wanted.items():
        if isinstance(given, int):
            found[role] = [given] if 0 <= given < len(names) else []
        elif given is not None:
            exact = [i for i, name in enumerate(names) if name == given]
            found[role] = exact or [i for i, n in enumerate(names) if plain(n) == plain(given)]
    taken = {i for positions in found.values() for i in positions}
    free = [(i, name) for i, name in enumerate(names) if i not in taken]
    for role in WORDINGS:
        if role not in found:
            exact = [i for i, name in free if plain(name) == role]
            found[role] = exact or [i for i, name in free if role_of(name) == role]
    return found


def find_columns(
    names: Sequence[Any], wanted: Mapping[str, Column], origin: Origin, line: int | None
) -> dict[str, int]:
    """Return the position of each role that the table has."""
    found = matching_columns(names, wanted)
    for role, positions in found.items():
        given = wanted.get(role)
        if len(positions) > 1:
            choices = listing(names[i] for i in positions)
            raise origin.error(line, f"the {role} could be any of {choices}; choose with {role}=")
        if not positions and given is not None:
            raise origin.error(line, f"there is no column {given!r}{suggestion(given, names)}")
        if not positions and role in REQUIRED:
            raise origin.error(
                line, f"none of the columns {listing(names)} is the {role}; name it with {role}="
            )
    columns = {role: positions[0] for role, positions in found.items() if positions}
    if len(set(columns.values())) < len(columns):
        raise origin.error(line, "source, target, layer and weight must be different columns")
    return columns


def add_row(
    builder: NetworkBuilder,
    origin: Origin,
    line: int,
    cells: Sequence[Any],
    attributes: Attributes,
) -> None:
    """Add (source, target, layer, directed), where "" is an empty cell."""
    u, v, name, direction = cells
    if v != "" and "" in (u, name):
        raise origin.error(line, f"the edge has no {'source' if u == '' else 'layer'}")
    if v == "" and attributes:
        raise origin.error(line, f"the row has {listing(attributes)} but no target")
    if name == "":
        if u != "":
            builder.nodes.setdefault(u, {})
        return
    layer = builder.layer(name, origin)
    if direction != "":
        directed = _TRUTH.get(str(direction).casefold())
        if directed is None:
            raise origin.error(line, f"directed must be true or false, not {direction!r}")
        if layer.directed not in (None, directed):
            raise origin.error(line, f"the layer {name!r} is both directed and undirected")
        layer.directed = directed
    if v != "":
        layer.add_edge(line, u, v, attributes)
    elif u != "":
        layer.nodes.setdefault(u, {})
