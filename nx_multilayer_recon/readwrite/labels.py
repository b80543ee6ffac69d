"""From a file's keys to labels, refusing those that are most likely not what the author meant."""

import re
import unicodedata
import warnings
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from decimal import Decimal
from itertools import islice
from typing import Any, TypeAlias

from ..exceptions import Remedy, SpellingWarning
from .accounts import Origin
from .files import composed
from .rows import Row
from .values import MONTH, NoAnswer, is_plain_int, typed_labels

Blame: TypeAlias = Callable[..., Any]  # makes the error for a key, from the parts of its message

TOTALS = re.compile(r"(grand |row |column |sub)?totals?:?|sums?:?", re.IGNORECASE)
_SPOILT = {
    r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!)": "a spreadsheet's error, not a name",
    r"\d[.,]\d+E\+\d\d": "a long number that a spreadsheet has rounded; save that column as text",
}
_NO_ANSWER = re.compile(
    r"none|null|n/a|n\.a\.|nobody|no[ -]?one|no answer|refused|do(n['’]?t| not) know"  # noqa: RUF001
    r"|[-–—?.]+|-(7{2,}|8{2,}|9+[789]?)",  # noqa: RUF001
    re.IGNORECASE,
)
_SPELT_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})([.,][0-9]{1,30})?([eE][+-]?[0-9]{1,2})?")
_GROUPED = re.compile(r".*[.,]000")  # 1.000 may be a thousand
_DATE = re.compile(rf"\d\d?-{MONTH}|{MONTH}-\d\d|\d{{4}}-\d\d-\d\d", re.IGNORECASE)

NO_ONE = re.compile(r"none|nobody|no[ -]?one", re.IGNORECASE)  # which is an answer


def labels_of(
    keys: Collection[Any],
    kind: str,
    blame: Blame,
    ignore_case: bool | None = None,
    *,
    is_exact: bool = False,
    from_text: bool = True,
    names: Mapping[Any, Any] | None = None,
    convert: Callable[[str], Hashable] | None = None,
) -> dict[Any, Hashable]:
    """Return the label of each "node" or "layer". Keys that stand for one get the same."""
    texts = [key for key in keys if isinstance(key, str) and not is_plain_int(key)]
    same: dict[Any, Any] = {}
    accented: dict[str, str] = {}
    if not is_exact:
        _refuse_spoilt(texts, len(keys), kind, blame)
        accented = {text: composed(text) for text in texts if not text.isascii()}
        if not from_text:  # a user's own labels change only to join their other spelling
            present = set(texts)
            accented = {text: whole for text, whole in accented.items() if whole in present}
        same = (
            _same_numbers(keys, texts, kind, blame, merges=from_text)
            if convert is None and not names
            else {}
        )
    if ignore_case or (ignore_case is None and not is_exact):
        spelt = [accented.get(text, text) for text in texts]
        same |= _same_but_for_case(spelt, kind, blame, merges=bool(ignore_case))
    same |= {text: same.get(whole, whole) for text, whole in accented.items()}
    labels = {key: (names or {}).get(key, same.get(key, key)) for key in keys}
    if from_text:
        typed = typed_labels(set(labels.values()))
        labels = {key: typed[text] for key, text in labels.items()}
    for key in keys if convert else ():
        try:
            labels[key] = convert(str(labels[key]))  # type: ignore[misc]
        except (ValueError, TypeError):
            raise blame(key, f"nodetype cannot convert the node {labels[key]!r}") from None
    return labels


def footers(declared: Collection[Any], keys: Collection[Any]) -> list[Any]:
    """Return those of the nodes without edges that read like a total or a note."""
    notes = [
        key for key in declared if isinstance(key, str) and (": " in key or key.count(" ") > 1)
    ]
    if notes and sum(str(key).count(" ") > 1 or ": " in str(key) for key in keys) > len(notes):
        notes = []  # other nodes have such names too
    return [*notes, *filter(TOTALS.fullmatch, map(str, declared))]


def no_answers(keys: Collection[Any]) -> list[Any]:
    """Return the keys that surveys use for no answer, such as "none" and -99."""
    found = [key for key in keys if _NO_ANSWER.fullmatch(str(key))]
    if found and any(str(key).startswith("-") and key not in found for key in keys):
        return [key for key in found if not is_plain_int(str(key))]  # ids are negative too
    return found


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


def _refuse_spoilt(texts: list[str], n_keys: int, kind: str, blame: Blame) -> None:
    for pattern, cause in _SPOILT.items():
        for text in filter(re.compile(pattern).fullmatch, texts):
            raise blame(text, f"{text} is {cause}")
    dates = list(filter(_DATE.fullmatch, texts))
    if kind == "node" and 0 < len(dates) < n_keys / 4:
        raise blame(
            dates[0],
            f"{dates[0]!r} seems to be a name, such as SEPT2, that a spreadsheet made a date; "
            "restore it, or put it in apostrophes",
        )


def _same_numbers(
    keys: Collection[Any], texts: list[str], kind: str, blame: Blame, merges: bool
) -> dict[Any, str]:
    """Take 2.0 for 2 if all keys are whole numbers. Otherwise refuse two ways to write one."""
    if merges and not texts:
        return {}
    by_value: dict[Decimal, Any] = {}
    # Leading zeros make a code, and a long exponent makes a name.
    values = {
        key: Decimal(str(key).replace(",", "."))
        for key in keys
        if _SPELT_NUMBER.fullmatch(str(key))
    }
    if (
        merges
        and len(values) == len(keys)
        and all(x == int(x) and not _GROUPED.fullmatch(k) for k, x in values.items())
    ):
        return {key: str(int(value)) for key, value in values.items()}
    for key, value in values.items():
        if by_value.setdefault(value, key) != key:
            cause = f"are {by_value[value]!r} and {key!r} one {kind}? Write them alike"
            if kind == "node" and merges:
                raise blame(key, cause, ", or pass ", Remedy(nodetype=str), " if they are two")
            raise blame(key, cause)
    return {}


def _same_but_for_case(texts: list[str], kind: str, blame: Blame, merges: bool) -> dict[str, str]:
    """Such layers are refused. Nodes may differ so, as genes do, and only get a warning."""
    first: dict[str, str] = {}
    same = {
        text: first[folded(text)] for text in texts if first.setdefault(folded(text), text) != text
    }
    for other, usual in islice(same.items(), not merges):
        if kind == "layer":
            raise blame(
                other,
                f"are {usual!r} and {other!r} one layer? Pass ",
                Remedy(ignore_case=True),
                " or ",
                Remedy(ignore_case=False),
            )
        cause = f"{usual!r} and {other!r} are read as two nodes; if one, pass "
        placed = blame(other, cause, Remedy(ignore_case=True))
        warnings.warn(SpellingWarning(*placed.parts), stacklevel=10)
    return same if merges else {}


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
