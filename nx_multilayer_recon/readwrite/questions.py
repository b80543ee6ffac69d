"""What a reader asks where the roles of columns are unclear. The first answer is the likeliest."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain, combinations, groupby, islice
from operator import eq, itemgetter
from typing import Any

from .._utils.checks import suggestion
from .._utils.display import in_words, printable
from ..exceptions import Excerpt, Remedy
from .accounts import Origin
from .columns import ID_NAMES, Column, first_row_is_header, matching_columns, plain, role_of
from .edge_rows import TICKS
from .order import is_word_of_time
from .rows import Rows, trimmed
from .values import is_number, is_plain_int, number

_ASKED = "source", "target", "layer", "weight"
_ROWS_TO_JUDGE = 2000
_ROWS_SHOWN, _COLUMNS_SHOWN, _CHARACTERS_SHOWN = 4, 20, 24
_MOST_CHOICES = 10
_FEWEST_TO_COUNT = 10  # rows that are numbered one by one, before that is taken for an id
_MOST_GRADES = 10  # of a rating
_FEWEST_TO_COMPARE = 20  # rows
_ID = re.compile(r"(?i:(.*[\W_]|edge|row|node)?(id|index)|unnamed: 0|)|.*[a-z]I[Dd]")
# ISO dates, and Unix seconds or milliseconds from 1989 to 2039.
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d.*|([6-9]|1\d|2[01])\d{8}(\d{3}|\.\d+)?")
_MAYBE_ZERO = re.compile(r"[-+0.,e]+|no|false", re.IGNORECASE)
_YEAR = re.compile(r"(19|20)\d\d")


def are_moments(texts: Collection[str]) -> bool:
    return bool(texts) and all(map(_MOMENT.fullmatch, texts))


def are_years(texts: Collection[str]) -> bool:
    return bool(texts) and all(map(_YEAR.fullmatch, texts))


def _holds_times(name: Any, texts: Collection[str]) -> bool:
    is_duration = plain(name).endswith("s")  # such as "hours", which may well be a weight
    return are_moments(texts) or are_years(texts) or (is_word_of_time(name) and not is_duration)


def time_column(table: Sequence[list[str]]) -> int | None:
    """Return the column that makes rows without a header a log, rather than ``from to weight``.

    Relative times such as 20, 40, 60 look like ids or weights, so only the other columns can tell.
    """
    full = [row for row in table if len(row) > 2 and row[2]]
    if not full:
        return None
    columns = [list(map(itemgetter(at), full)) for at in range(min(map(len, full)))]
    dated = [at for at, texts in enumerate(columns) if are_moments(texts)]
    if len(dated) == 1:  # long ids look like Unix seconds too, but then both ends do
        return dated[0]
    # A list that is sorted by weight has each pair once, but in a log the pairs meet again.
    if _runs_one_way(columns[2]):
        events = set(zip(*columns[:3], strict=True))
        if len({event[:2] for event in events}) < len(events):
            return 2
    *ends, third = map(set, columns[:3])
    for at in sorted((0, 1), key=lambda at: _jaccard(ends[at], third)):
        own, nodes = ends[at], ends[1 - at]
        if len(third) <= max(min(len(nodes) / 2, _MOST_GRADES), len(nodes) / 10):
            continue  # so few different numbers, beside these nodes, are ratings or counts
        # The two ends of edges have more labels in common than either has with another column.
        rival = max(_jaccard(own, nodes) + 0.1, _jaccard(own, third))
        is_odd_one_out = len(full) >= _FEWEST_TO_COMPARE and _jaccard(nodes, third) >= rival
        if is_odd_one_out:  # and they are seldom equal, as a node and a weight are by chance
            n_loops = [sum(map(eq, columns[1 - at], columns[x])) for x in (2, at)]
            is_odd_one_out = n_loops[0] <= n_loops[1]
        # Sorted sources run one way too, but many of them are also targets.
        is_clock = len(own & nodes) < len(own) / 5 and _runs_one_way(columns[at])
        if (is_odd_one_out or is_clock) and all(map(is_number, own)):
            spellings = {(is_number(text), is_plain_int(text)) for text in nodes | third}
            if len(spellings) == 1:  # so the third column could be the other end
                return at
    return None


def with_time_column(rows: Rows) -> tuple[Rows, int | None]:
    """Look at the first rows, and at all if they suggest a log: those of a sorted list may."""
    seen = list(islice(rows.body, _ROWS_TO_JUDGE))
    at = time_column([fields for _, fields in seen])
    if at is not None:
        seen += rows.body
        at = time_column([fields for _, fields in seen])
    return replace(rows, body=chain(seen, rows.body)), at


def _runs_one_way(texts: list[str]) -> bool:
    """Tell whether numbers only rise or only fall, in two steps or more."""
    steps = [text for text, _ in islice(groupby(texts), _ROWS_TO_JUDGE)]
    if len(steps) < 3 or not all(map(is_number, steps)):
        return False
    values = list(map(number, steps))
    return sorted(values) in (values, values[::-1])


def _jaccard(first: set[str], second: set[str]) -> float:
    n_shared = len(first & second)
    return n_shared / (len(first) + len(second) - n_shared)


def holds_ids(name: Any, texts: Sequence[str]) -> bool:
    if _ID.fullmatch(str(name)):
        return True
    if len(texts) < _FEWEST_TO_COUNT or texts[0] not in ("0", "1"):
        return False
    return all(text == str(n) for n, text in enumerate(texts, int(texts[0])))


def quantities(name: Any, texts: Sequence[str]) -> set[float]:
    """Return the values of a column of numbers or ticks, unless they are times or ids."""
    distinct = set(texts) - {"NA", "NaN", "nan"}
    spelt = {TICKS.get(text.casefold(), text) if len(text) > 1 else text for text in distinct}
    numbers = set(filter(is_number, spelt))
    is_numeric = 2 * len(numbers) > len(spelt)  # in spite of a few cells such as "n/a"
    if not is_numeric or _holds_times(name, distinct) or holds_ids(name, texts):
        return set()
    return set(map(number, numbers))


def excerpt(table: Sequence[Sequence[Any]]) -> Excerpt:
    """Show the first rows under the positions of their columns."""
    width = min(max(map(len, table)), _COLUMNS_SHOWN)
    shown = [[*row, *[""] * width][:width] for row in table[:_ROWS_SHOWN]]
    columns = [
        [str(at), *(printable(str(row[at]))[:_CHARACTERS_SHOWN] for row in shown)]
        for at in range(width)
    ]
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    lines = ("    " + "  ".join(row).rstrip() for row in zip(*padded, strict=True))
    return Excerpt("\n" + "\n".join(lines) + "\n")


def first_rows(rows: Rows) -> Excerpt:
    """Show a table whose header is settled, leaving out one that only numbers its columns."""
    header = [] if rows.header[0] == "column 0" else [rows.header]
    return excerpt([*header, *(fields for _, fields in rows.sample[:_ROWS_SHOWN])])


def keyword_for(names: Sequence[Any], at: int) -> Column:
    """Return a column's heading, or its position if the heading could be mistaken."""
    name = names[at]
    if not isinstance(name, str) or name.isdecimal():
        return str(name) if str(at) in map(str, names) and str(name) != str(at) else at
    is_unique = list(map(plain, names)).count(plain(name)) == 1
    return name if is_unique and name not in ("", "none", f"column {at}") else at


def ask_about_weights(
    origin: Origin,
    rows: Rows,
    cells: Mapping[int, Sequence[str]],
    is_bare_layer: bool,
) -> None:
    """Refuse unused columns that would give other edges as the weight than as an attribute.

    Those are columns with a 0, and the third of a table that is nothing but ``from to number``.
    """
    is_lone = is_bare_layer and len(cells) == 1
    values = {
        at: quantities(rows.header[at], texts)
        for at, texts in cells.items()
        if is_lone or any(map(_MAYBE_ZERO.fullmatch, set(texts)))  # which spares most columns
    }
    doubtful = [
        at for at, own in values.items() if own and (0 in own or (is_lone and min(own) > 0))
    ]
    if not doubtful:
        return
    usable = [at for at in doubtful if _can_weigh(values[at])][:_MOST_CHOICES]
    column = keyword_for(rows.header, (usable or doubtful)[0])
    effect = ", so that a row with 0 is no edge" if 0 in values[(usable or doubtful)[0]] else ""
    answers = [
        *(Remedy(weight=keyword_for(rows.header, at)) for at in usable),
        Remedy(weight=False),
    ]
    raise origin.error(
        rows.header_line or None,
        f"is the column {column!r} the weight{effect}?",
        first_rows(rows),
        "Pass ",
        *either(answers),
    )


def unclear_roles(
    origin: Origin, rows: Rows, wanted: Mapping[str, Column], needs_layer: bool
) -> Exception:
    """Return the error that shows a table, and proposes a column for each role that is open."""
    first = rows.sample[0][0] if rows.sample else None
    table = [list(map(str, fields)) for _, fields in islice(rows.body, _ROWS_TO_JUDGE)]
    shown = excerpt([rows.header, *table] if rows.header else table)
    names, table = (rows.header, table) if rows.header else likely_header(table)
    texts = [[row[at] for row in table if row[at:] and row[at]] for at in range(len(names))]
    if len(names) < 2:
        return origin.error(first, "a row of edges needs at least two columns", shown)

    found = matching_columns(names, wanted)
    for role, given in wanted.items():
        if isinstance(given, str) and not found[role]:
            cause = f"there is no column {given!r}{suggestion(given, names)}"
            return origin.error(rows.header_line or first, cause, shown)
    roles = {role: positions[0] for role, positions in found.items() if positions}
    is_time = [_holds_times(name, set(own)) for name, own in zip(names, texts, strict=True)]
    clock = time_column(table) if names[0] == "column 0" and not any(is_time) else None
    if clock is not None:
        is_time[clock] = True
    free = [at for at in range(len(names)) if at not in roles.values()]
    roles |= _likely_ends(roles, free, names, texts, is_time)
    if not roles.keys() >= {"source", "target"}:
        return origin.error(first, "no column is left for the source or the target", shown)
    free = [at for at in free if at not in roles.values()]

    # What a header settles is repeated only if it was not recognised as the header.
    proposal = Remedy(
        (role, keyword_for(names, roles[role]))
        for role in _ASKED
        if role in roles
        and wanted.get(role) is None
        and not (rows.header and len(found[role]) == 1)
    )
    others = [Remedy({role: keyword_for(names, at)}) for role in proposal for at in found[role][1:]]
    unclear = list(proposal)
    numeric = {at: quantities(names[at], texts[at]) for at in free if at != clock}
    amounts = {at: own for at, own in numeric.items() if _can_weigh(own)}
    if needs_layer and "layer" not in roles:
        ends = roles["source"], roles["target"]
        likeliest, *further = _ways_to_layers(names, table, ends, free, amounts, is_time)
        proposal |= likeliest
        others += further
        unclear.append("layer")
    advice: list[str | Remedy] = ["Pass ", proposal]
    has_weights = "weight" in roles or wanted.get("weight") is not None or "layers" in proposal
    if amounts and not has_weights:
        at, *more = list(amounts)[:_MOST_CHOICES]
        proposal["weight"] = keyword_for(names, at)
        others += [*(Remedy(weight=keyword_for(names, x)) for x in more), Remedy(weight=False)]
        if 0 in amounts[at]:
            advice.append(", so that a row with 0 is no edge")
    elif clock in free and not has_weights:
        proposal["weight"] = False
    if needs_layer and clock in free and len(set(texts[clock])) <= _MOST_CHOICES:
        others.append(Remedy(layer=clock))  # rows may be sorted by the number of their layer
    if len(names) == 3 and names[0] == "column 0" and not amounts and not any(is_time):
        share_labels = not set(texts[0]).isdisjoint(texts[1])
        if roles["target"] == 2 or not (share_labels or needs_layer):
            advice = ["For 'head relation tail' pass ", Remedy(format="triples")]
            others.insert(0, proposal)
        else:
            others.append(Remedy(format="triples"))
    if others:
        advice += ["; or else ", *either(others[:_MOST_CHOICES])]
    if clock is not None and len(names) == 3:
        as_edges = Remedy(source=0, target=1, weight=2)
        advice += [f". If column {clock} holds no times, pass ", as_edges]
    has_row_per_id = plain(names[0]) in ID_NAMES and len(set(texts[0])) == len(table)
    if not needs_layer and has_row_per_id and roles["source"] == 0 and origin.path:
        advice[:1] = ["If it lists the nodes, pass ", Remedy(nodes=origin.name), ". For edges, "]
    elif not needs_layer:
        advice += [". If the file lists no edges, leave it out, or give it as ", Remedy(nodes=...)]
    cause = f"which {'columns are' if unclear[1:] else 'column is'} the {in_words(unclear)}?"
    return origin.error(rows.header_line or first, cause, shown, *advice)


def _can_weigh(values: set[float]) -> bool:
    return any(values) and min(values) >= 0


def either(remedies: list[Remedy]) -> list[str | Remedy]:
    return [part for remedy in remedies for part in (" or ", remedy)][1:]


def likely_header(table: list[list[str]]) -> tuple[list[str], list[list[str]]]:
    """Take the first full row for a header if it has only words, and none of them comes again."""
    ((width, _),) = Counter(len(trimmed(row)) for row in table).most_common(1)
    first, *below = (row for row in table if len(trimmed(row)) >= min(width, 2))
    words = trimmed(first)
    is_header = first_row_is_header([first, *below], (0, 1)) or (
        bool(below or any(map(role_of, words)))
        and not any(map(is_number, words))
        and not any(set(words).intersection(row) - {""} for row in below if row != first)
    )
    if is_header:
        return words, below
    return [f"column {at}" for at in range(max(len(trimmed(row)) for row in table))], table


def _likely_ends(
    roles: Mapping[str, int],
    free: list[int],
    names: Sequence[Any],
    texts: list[list[str]],
    is_time: list[bool],
) -> dict[str, int]:
    """Return the first columns that share many labels, as the two ends of edges mostly do."""
    known = [roles[role] for role in ("source", "target") if role in roles]
    lacking = [role for role in ("source", "target") if role not in roles]
    usable = [at for at in free if not is_time[at] and names[at] != ""]
    usable = usable if len(usable) >= len(lacking) else free
    choices = list(combinations(usable[:_COLUMNS_SHOWN], len(lacking)))
    n_shared = [len(set.intersection(*(set(texts[at]) for at in (*known, *x)))) for x in choices]
    enough = max(n_shared, default=0) / 2
    likely = (x for x, n in zip(choices, n_shared, strict=True) if n >= enough)
    return dict(zip(lacking, next(likely, ()), strict=False))


def _ways_to_layers(
    names: Sequence[Any],
    table: list[list[str]],
    ends: tuple[int, int],
    free: list[int],
    amounts: Mapping[int, set[float]],
    is_time: list[bool],
) -> list[Remedy]:
    """Return the ways in which the `free` columns could give the layers, the likeliest first."""
    full = [row for row in table if len(row) >= len(names)]

    def describes_an_end(at: int) -> bool:
        n_ends = (len({row[end] for row in full}) for end in ends)
        n_pairs = (len({(row[end], row[at]) for row in full}) for end in ends)
        return any(n == m <= len(full) / 2 for n, m in zip(n_ends, n_pairs, strict=True))

    likely: list[Remedy] = []
    unlikely: list[Remedy] = []
    # Relations that have a column each hold ticks, or leave gaps where a pair lacks them.
    cells = {at: {row[at].casefold() for row in full} for at in free if not is_time[at]}
    marks = {*TICKS, "0", "1"}
    ticked = [at for at, own in cells.items() if any(own) and own <= marks and not own >= {*"xy"}]
    relations = sorted({*amounts, *ticked})
    if len(relations) > 1 and names[0] != "column 0":
        gapped = [at for at in relations if "" in cells[at] or 0 in amounts.get(at, ())]
        is_likely = gapped and set(relations) <= {*gapped, *ticked}
        (likely if is_likely else unlikely).append(
            Remedy(layers=[str(names[at]) for at in relations])
        )
    for at in free[:_COLUMNS_SHOWN]:
        texts = [row[at] for row in full]
        column = keyword_for(names, at)
        if is_time[at]:
            slices = {"every": "month"} if are_moments(set(texts) - {""}) else {}
            likely.append(Remedy(time=column, **slices))
        elif all(texts) and not holds_ids(names[at], texts):
            recurs = len(set(texts)) <= max(len(texts) / 2, _FEWEST_TO_COUNT)
            is_name = not all(map(is_number, texts))
            if recurs and is_name and (len(set(texts)) == 1 or not describes_an_end(at)):
                likely.append(Remedy(layer=column))
            elif recurs and (is_name or all(map(str.isdecimal, texts))):
                unlikely.append(Remedy(layer=column))
    likely.sort(key=lambda remedy: "time" in remedy)
    return [*likely, Remedy(layer=False), *unlikely]
