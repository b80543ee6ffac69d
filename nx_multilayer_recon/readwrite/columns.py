"""Which column of an edge table holds what."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from .._utils.checks import listing, suggestion
from ..exceptions import Remedy
from .accounts import Origin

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
    ("exporter", "importer"),
}  # fmt: skip
# These words count only all together: in a digraph, the head is the end that an arc points to.
_TRIPLES = (
    ("head", "tail", "relation"),
    ("subject", "object", "predicate"),
    ("exporter", "importer", "product"),
)


def plain(name: Any) -> str:
    return _NOT_ALPHANUMERIC.sub("", str(name).casefold())


def is_position(given: Column) -> bool:
    return isinstance(given, int) and given is not False


def role_of(name: Any) -> str | None:
    return _ROLES.get(plain(name))


def _in_survey_words(role: str, name: Any) -> bool:
    return role in _SURVEY_WORDINGS and bool(_SURVEY_WORDINGS[role].fullmatch(plain(name)))


def further_targets(names: Sequence[Any], source: int, target: int) -> list[int]:
    """Return the columns that go on from the target's, as "Name 2" does from "Name 1"."""
    stems = [re.fullmatch(r"(\D+)\d*", plain(name)) for name in names]
    own = stems[target]
    alike = [at for at, stem in enumerate(stems) if own and stem and stem[1] == own[1]]
    return [] if source in alike else [at for at in alike if at != target]


def states_direction(source: Any, target: Any) -> bool:
    return (plain(source), plain(target)) in _ONE_WAY or _in_survey_words("source", source)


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
) -> dict[str, int]:
    """Return the position of each role that the table has."""
    found = matching_columns(names, wanted)
    for role, positions in found.items():
        given = wanted.get(role)
        if len(positions) > 1:
            choices = listing(names[i] for i in positions)
            raise origin.error(
                line,
                f"the {role} could be any of {choices}; choose one, as in ",
                Remedy({role: positions[0]}),
            )
        if not positions and given is not None and given is not False:
            raise origin.error(line, f"there is no column {given!r}{suggestion(given, names)}")
        if not positions and role in ("source", "target"):
            raise origin.error(
                line,
                f"none of the columns {listing(names)} is the {role}; name it with ",
                Remedy({role: ...}),
            )
    columns = {role: positions[0] for role, positions in found.items() if positions}
    exclusive = [at for role, at in columns.items() if role != "reporter"]  # it may be the source
    if len(set(exclusive)) < len(exclusive):
        raise origin.error(line, "source, target, layer, weight and time must be different columns")
    return columns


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
