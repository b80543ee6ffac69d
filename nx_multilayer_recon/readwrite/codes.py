"""Whether a value that means "no answer" is, at the end of an edge, someone's name after all."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ..exceptions import Remedy
from .accounts import Origin
from .labels import no_answers
from .rows import Row
from .values import NoAnswer

NO_ONE = re.compile(r"none|nobody|no[ -]?one", re.IGNORECASE)  # which is an answer


def codes_that_are_nodes(
    no_answer: NoAnswer,
    origin: Origin,
    body: Sequence[Row],
    columns: Mapping[str, int],
    targets: Collection[int],
    values: Collection[int],
) -> set[Any]:
    """Return the labels, such as 9, that are codes only in the columns of `values`.

    Such a label names others. Or it is named with a real value, and is either in use as a code
    among the values or lies among the other ids. Words such as "N/A", and -99, name no one.
    """
    source = columns["source"]
    labels = {fields[at] for _, fields in body for at in (source, *targets) if fields[at:]}
    codes = {label for label in labels if label != "" and label in no_answer}
    doubtful = codes.difference(no_answers(codes))
    ids = [int(str(label)) for label in labels - codes if str(label).isdecimal()]
    last_id = max(ids, default=-1)
    coded = [at for at in values if at != columns.get("total")]
    cells = {fields[at] for _, fields in body for at in coded if fields[at:]}
    in_values = NoAnswer([cell for cell in cells if cell in no_answer])

    nodes = set()
    for line, fields in body if doubtful else ():
        has_value = any(
            fields[at:] and fields[at] != "" and (at not in coded or fields[at] not in no_answer)
            for at in values
        )
        for at in (source, *targets):
            if not fields[at:] or (label := fields[at]) not in doubtful:
                continue
            is_id = str(label).isdecimal()
            if is_id and values:
                is_likely = label in in_values or int(str(label)) <= last_id + 1
                if at == source or (has_value and is_likely):
                    nodes.add(label)
            elif (is_id and at == source) or (has_value and label in in_values):
                raise ambiguous_code(origin, line, label)
    return nodes


def ambiguous_code(origin: Origin, line: int | None, label: Any) -> Exception:
    return origin.error(
        line,
        f"{label!r} seems to be a node, but is also given in ",
        Remedy(unknown=...),
        ". Where it means no answer, write a code that is no one's label, such as -99",
    )
