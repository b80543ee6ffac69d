"""Which row of an edge table is its header, and which column holds what."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, islice, takewhile
from typing import Any, TypeAlias

from .._utils.checks import suggestion
from ..exceptions import Remedy
from .accounts import Origin
from .edge_rows import LayerRows, Pair
from .files import composed
from .values import is_number, is_plain_int

# A name, a position from 0, None to let the header tell, or False if no column has the role.
Column: TypeAlias = str | int | None

REQUIRED = ("source", "target", "layer")
# A column that is named exactly like its role wins over the other wordings.
WORDINGS = {
    "source": "source from src sender origin ego citing sourceid sourcenode fromnode fromnodeid "
    "exporter nodefrom node1 actor1 id1 nodea u i",
    "target": "target to dst dest receiver recipient destination alter cited targetid targetnode "
    "importer tonode tonodeid nodeto node2 actor2 id2 nodeb v j",
    "layer": "layer type relation relationship relationtype edgetype layerid layername network "
    "sourcelayer fromlayer layerfrom layer1",
    "other layer": "targetlayer tolayer layerto layer2",
    "weight": "weight weights value count strength edgeweight",
    "directed": "directed",
}
ID_NAMES = (
    "nodeid",
    "layerid",
    "id",
    "index",
    "node",
    "actor",
    "vertex",
    "name",
    "label",
    "nodelabel",
)
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_ROLES = {wording: role for role, wordings in WORDINGS.items() for wording in wordings.split()}
# A survey's words count only where no other column has the role, since they may be attributes.
_SURVEY_WORDINGS = {
    "source": re.compile(r"(respondent|nominator)(id|name)?"),
    "target": re.compile(r"named(person)?|personnamed|nominee|(name|nominee|alter|friend|choice)1"),
    "layer": re.compile("question"),
}
_ONE_WAY = {
    ("sender", "receiver"), ("sender", "recipient"), ("citing", "cited"), ("ego", "alter"),
    ("origin", "destination"), ("origin", "dest"), ("head", "tail"), ("subject", "object"),
    ("exporter", "importer"), ("actor", "recipient"), ("payer", "payee"), ("caller", "callee"),
}  # fmt: skip
# These words count only all together: in a digraph, the head is the end that an arc points to.
_TRIPLES = (
    ("head", "tail", "relation"),
    ("subject", "object", "predicate"),
    ("exporter", "importer", "product"),
)
_REMARK = re.compile(r"\(.*\)|\[.*\]")  # as in "Name 3 (optional)"
_FEWEST_TO_COMPARE = 4  # edges
_MOST_HEAD_ROWS = 5


def plain(name: Any) -> str:
    return _NOT_ALPHANUMERIC.sub("", composed(str(name)).casefold())


def is_position(given: Column) -> bool:
    return isinstance(given, int) and given is not False


def role_of(name: Any) -> str | None:
    return _ROLES.get(plain(name))


def _in_survey_words(role: str, name: Any) -> bool:
    wording = _SURVEY_WORDINGS.get(role)
    return bool(wording and wording.fullmatch(plain(_REMARK.sub("", str(name)))))


def further_targets(names: Sequence[Any], source: int, target: int) -> list[int]:
    """Return the columns that go on from the target's, as "Name 2" does from "Name 1".

    One with more words, such as "Name 3, if any", counts only if it has the next number. So
    "Name 2 age" is an attribute.
    """
    parts = [re.fullmatch(r"(\D+)(\d{0,9})(\D*)", plain(name)) for name in names]
    own = parts[target]
    alike = {at: part for at, part in enumerate(parts) if own and part and part[1] == own[1]}
    if source in alike and not alike[source][3]:
        return []
    found = [at for at, part in alike.items() if at == target or not part[3]]
    numbers = {int(alike[at][2] or 1) for at in found}
    for at, part in alike.items():
        if at != source and part[3] and int(part[2]) == max(numbers) + 1:
            numbers.add(int(part[2]))
            found.append(at)
    return sorted(set(found) - {target})


def states_direction(source: Any, target: Any) -> bool:
    """Tell headings such as sender and receiver, also in "ego.id" and "id_alter"."""
    u, v = plain(source), plain(target)
    return _in_survey_words("source", source) or any(
        (u.startswith(start) and v.startswith(end)) or (u.endswith(start) and v.endswith(end))
        for start, end in _ONE_WAY
    )


def suggests_direction(source: Any, target: Any) -> bool:
    """Any edge table may have "from" and "to", but "from_account" may well mean it."""
    u, v = plain(source), plain(target)
    return role_of(source) is None and "from" in u and u.replace("from", "to", 1) == v


def matching_columns(names: Sequence[Any], wanted: Mapping[str, Column]) -> dict[str, list[int]]:
    """Return the positions that could hold each role, by the keywords or else by the wording."""
    found: dict[str, list[int]] = {}
    for role, given in wanted.items():
        if given is False:
            found[role] = []
        elif isinstance(given, int):
            found[role] = [given] if 0 <= given < len(names) else []
        elif given is not None:
            exact = [i for i, name in enumerate(names) if name == given]
            found[role] = exact or [i for i, n in enumerate(names) if plain(n) == plain(given)]
    taken = {i for role, positions in found.items() if role != "reporter" for i in positions}
    free = [(i, name) for i, name in enumerate(names) if i not in taken]
    position = {plain(name): i for i, name in free}
    for words in _TRIPLES:
        if position.keys() >= set(words):
            found = {
                role: [position[word]] for role, word in zip(REQUIRED, words, strict=True)
            } | found
    for role in WORDINGS:
        if role not in found:
            exact = [i for i, name in free if plain(name) == role]
            found[role] = exact or [i for i, name in free if role_of(name) == role]
    in_survey = {role: [i for i, n in free if _in_survey_words(role, n)] for role in REQUIRED}
    if found["source"] or in_survey["source"]:  # or "Name 1" would be the source of "Name 2"
        found |= {
            role: at
            for role, at in in_survey.items()
            if not found[role] and wanted.get(role) is None
        }
    return found


def find_columns(
    names: Sequence[Any], wanted: Mapping[str, Column], origin: Origin, line: int | None
) -> dict[str, list[int]]:
    """Return the positions that could hold each role. What the user named must be there, once."""
    found = matching_columns(names, wanted)
    headings = list(map(str, names))
    for role, given in wanted.items():
        if is_position(given) and str(given) in headings:
            at = headings.index(str(given))
            if found[role] != [at]:
                raise origin.error(
                    line,
                    f"{given} is a position, but also the heading of the column at {at}. Give "
                    f"headings as text, such as '{given}'",
                )
        if not found.get(role) and given is not None and given is not False:
            raise origin.error(line, f"there is no column {given!r}{suggestion(given, names)}")
    taken = [at[0] for role, at in found.items() if len(at) == 1 and role != "reporter"]
    if len(set(taken)) < len(taken):  # only the reporter may also be the source
        raise origin.error(line, "source, target, layer, weight and time must be different columns")
    return found


def find_column(names: Sequence[Any], wanted: Column, origin: Origin) -> int:
    return find_columns(names, {"column": wanted}, origin, None)["column"][0]


def header_test(wanted: Mapping[str, Column], least: int = 0) -> Callable[[list[str]], int]:
    """Return a function that counts the needed columns that a row names, if there are `least`."""
    by_name = {role: given for role, given in wanted.items() if isinstance(given, str)}

    def n_named(names: list[str]) -> int:
        if not by_name and not any(
            role_of(name) or plain(name) == "predicate" or _in_survey_words("source", name)
            for name in names
        ):
            return 0
        n = sum(
            bool(positions)
            for role, positions in matching_columns(names, by_name).items()
            if role in REQUIRED
        )
        return n if n >= least else 0

    return n_named


def first_row_is_header(table: Sequence[list[str]], ends: tuple[int, int]) -> bool:
    """Words above a column of numbers are a header, unless its ends are nodes further down."""
    first, *below = table
    if not below or any(map(is_number, first)) or len(first) <= max(ends):
        return False
    nodes = {fields[at] for fields in below for at in ends if fields[at:]}
    if nodes.intersection(first[at] for at in ends):
        return False
    return any(
        name and all(fields[at:] and is_number(fields[at]) for fields in below)
        for at, name in enumerate(first)
    )


def settle_first_rows(layers: Iterable[LayerRows], is_table: bool = False) -> None:
    """Drop a first edge of strange nodes that all files share, and refuse a doubtful one.

    In a table with a layer column, the header would also be a layer of its own.
    """
    filled = [layer for layer in layers if layer.edges]
    if not is_table:
        _settle_titles(filled)
    firsts = [
        layer
        for layer in filled[: 1 if is_table else None]
        if not is_table or len(layer.edges) == 1
    ]
    pairs = [next(iter(layer.edges)) for layer in firsts]
    if all(any(map(is_plain_int, pair)) for pair in pairs):
        return
    skipped = {id(layer) for layer in firsts}
    rest = [pair for layer in filled for pair in islice(layer.edges, id(layer) in skipped, None)]
    elsewhere = set(chain.from_iterable(rest))
    for layer, pair in zip(firsts, pairs, strict=True):
        if not _is_alone(pair, elsewhere):
            continue
        is_repeated = pairs.count(pair) > 1
        stands_out = _stands_out(pair, elsewhere)
        is_telling = len(rest) >= _FEWEST_TO_COMPARE + is_table * (len(filled) - 1) and (
            is_table or is_repeated
        )
        if pairs.count(pair) == len(pairs) > 1 and stands_out:
            layer.drop_first_edge()
        elif stands_out or is_telling:
            raise _is_it_a_header(layer, 0, pair)


def _is_it_a_header(layer: LayerRows, edge: int, pair: Pair) -> Exception:
    return layer.origins[edge].error(
        layer.lines[edge],
        "is this a header? If so, name the columns by its words, as in ",
        Remedy(source=pair[0], target=pair[1]),
        ". If it is an edge, move it further down",
    )


def _settle_titles(layers: list[LayerRows]) -> None:
    """Several rows of words above nothing but numbers are a title and a header."""
    heads = [
        list(takewhile(lambda pair: not any(map(is_plain_int, pair)), x.edges)) for x in layers
    ]
    if not 1 < max(map(len, heads), default=0) <= _MOST_HEAD_ROWS:
        return
    bodies = (
        islice(layer.edges, len(head), None) for layer, head in zip(layers, heads, strict=True)
    )
    nodes = set(chain.from_iterable(chain.from_iterable(bodies)))
    if len(nodes) < _FEWEST_TO_COMPARE or not all(map(is_plain_int, nodes)):
        return
    is_shared = len(layers) > 1 and all(heads) and len({head[-1] for head in heads}) == 1
    for layer, head in zip(layers, heads, strict=True):
        if is_shared:
            for _ in head:
                layer.drop_first_edge()
        elif len(head) > 1:
            raise _is_it_a_header(layer, len(head) - 1, head[-1])


def _is_alone(pair: Pair, elsewhere: set[str]) -> bool:
    return bool(elsewhere) and not any(map(is_plain_int, pair)) and elsewhere.isdisjoint(pair)


def _stands_out(pair: Pair, elsewhere: set[str]) -> bool:
    """Tell whether the other nodes are numbers, or only this pair is like "Person A, Person B"."""
    u, v = pair
    stem = pair[0][:-1]
    if len(stem) > 1 and v[:-1] == stem and (u[-1] + v[-1]).casefold() in ("12", "ab", "ij"):
        return not any(text.startswith(stem) for text in elsewhere)
    return len(elsewhere) > 2 and all(map(is_plain_int, elsewhere))
