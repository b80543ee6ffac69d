"""From fields to labels and numbers, and back."""

import re
from collections.abc import Collection, Hashable, Iterable
from numbers import Integral
from typing import Any

from .._data.weights import LARGEST_WEIGHT
from ..exceptions import InputError
from .files import TextFile

_PLAIN_INT = re.compile(r"0|-?[1-9][0-9]{0,99}")
_NUMBER = re.compile(r"[+-]?([0-9]++[.,]?+[0-9]*+|[.,][0-9]++)([eE][+-]?[0-9]++)?")
_MAYBE_THOUSANDS = re.compile(r"\+?[1-9][0-9]{0,2}[.,][0-9]{3}")
_FORMULA_STARTS = tuple("=+-@")


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def is_plain_int(text: str) -> bool:
    return _PLAIN_INT.fullmatch(text) is not None


def number(text: str) -> int | float:
    return int(text) if is_plain_int(text) else float(text.replace(",", "."))


class Weights:
    """Reads the weights of one file, which must agree on one decimal mark."""

    def __init__(self, file: TextFile, decimal: str | None = None) -> None:
        if decimal not in (None, ".", ","):
            raise InputError(f"decimal must be '.' or ',', not {decimal!r}")
        self._file, self._mark, self._mark_is_sure = file, decimal, decimal is not None
        self._ambiguous: tuple[int, str] | None = None
        self._known: dict[str, int | float] = {}

    def read(self, line: int, text: str) -> int | float:
        value = self._known.get(text)
        if value is None:
            value = self._known[text] = self._parsed(line, text)
        return value

    def finish(self) -> None:
        """Refuse a file whose marks could all be thousands separators."""
        if self._ambiguous and not self._mark_is_sure:
            line, text = self._ambiguous
            raise self._file.error(
                line,
                f"the weight {text!r} could be a decimal or have a thousands separator; "
                f"remove the separators, or pass decimal={self._mark!r}",
            )

    def _parsed(self, line: int, text: str) -> int | float:
        if not is_number(text):
            raise self._file.error(line, f"the weight {text[:40]!r} is not a number")
        mark = "," if "," in text else "." if "." in text else None
        if mark:
            if mark != (self._mark or mark):
                raise self._file.error(
                    line, f"the weight {text!r} does not use the decimal mark {self._mark!r}"
                )
            self._mark = mark
            if mark != self._file.usual_decimal and _MAYBE_THOUSANDS.fullmatch(text):
                self._ambiguous = self._ambiguous or (line, text)
            else:
                self._mark_is_sure = True
        value = number(text)
        if not 0 <= value <= LARGEST_WEIGHT:
            cause = "negative" if value < 0 else "too large"
            raise self._file.error(line, f"the weight {text[:40]!r} is {cause}")
        return value


def typed_labels(texts: Collection[str]) -> dict[str, Hashable]:
    """Map each text to its label: all ints if every one is a plain int, else all strings."""
    bare = {text: text if _is_guarded(text) else _unquoted(text) for text in texts}
    if all(map(is_plain_int, bare.values())):
        return {text: int(label) for text, label in bare.items()}
    return {text: text[1:] if _is_guarded(text) else label for text, label in bare.items()}


def typed_values(texts: Iterable[str], decimal: str = ".") -> dict[str, Any]:
    """Map the texts of one attribute to numbers if all are numbers, else to strings."""
    distinct = set(texts)

    def is_quantity(text: str) -> bool:
        is_grouped = "," in text and decimal != ","
        return is_number(text) and not is_grouped and not re.match(r"0[0-9]", text)

    if all(map(is_quantity, distinct)):
        return {text: number(text) for text in distinct}
    return {text: text[1:] if _is_guarded(text) else text for text in distinct}


def guarded(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet, or our reader, would not keep as it is."""
    return "'" + text if _needs_guard(text) else text


def require_one_kind(labels: Iterable[Hashable], what: str) -> None:
    """Refuse labels that would not read back as they are: only all ints or all strings do."""
    example: dict[bool, Hashable] = {}
    for label in labels:
        is_int = isinstance(label, Integral) and is_plain_int(str(label))
        if not is_int and not isinstance(label, str):
            raise InputError(f"the {what} {label!r} cannot be written: it is no int or string")
        example[is_int] = label
    if len(example) > 1:
        raise InputError(
            f"{what} labels must be all ints or all strings to be written, but there are "
            f"{example[True]!r} and {example[False]!r}"
        )


def _needs_guard(text: str) -> bool:
    core = text.lstrip("'")
    return core.startswith(_FORMULA_STARTS) or is_number(core) or _unquoted(text) != text


def _is_guarded(text: str) -> bool:
    return text.startswith("'") and _needs_guard(text[1:])


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 2 and text[0] == text[-1] == "'" else text
