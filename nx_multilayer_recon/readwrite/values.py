"""From fields to labels and numbers, and back."""

import re
from collections.abc import Collection, Hashable, Iterable
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from .._data.weights import LARGEST_WEIGHT
from .._utils.checks import one_or_many
from ..exceptions import InputError, Remedy

_PLAIN_INT = re.compile(r"0|-?[1-9][0-9]{0,99}")
_NUMBER = re.compile(r"[+-]?([0-9]++[.,]?+[0-9]*+|[.,][0-9]++)([eE][+-]?[0-9]++)?")
_MAYBE_THOUSANDS = re.compile(r"\+?[1-9][0-9]{0,2}[.,][0-9]{3}")
_MISSING = "nan", "None", "<NA>", "NaT"
_FORMULA_STARTS = tuple("=+-@")
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
# Truth values, dates such as SEPT2 and 1-2, times, amounts and errors.
_CONVERTED = re.compile(
    rf"true|false|{MONTH}[-/ ]?\d[\d ,/-]*|\d+[-/ ]?{MONTH}[\d /-]*|#[A-Z/0]+[!?]?"
    r"|[$€£(]?\d[\d.,:/ -]*[%)]?( ?[ap]m?)?",
    re.IGNORECASE,
)


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def is_plain_int(text: str) -> bool:
    return _PLAIN_INT.fullmatch(text) is not None


def number(text: str) -> int | float:
    return int(text) if is_plain_int(text) else float(text.replace(",", "."))


def negative_weight(shown: Any) -> tuple[str | Remedy, ...]:
    return (
        f"the weight {shown!r:.42} is negative. If the ties have signs, give each sign a layer, "
        "with weights above 0; if it means no answer, list it in ",
        Remedy(unknown=...),
    )


class Weights:
    """Reads the weights of one file, which must agree on one decimal mark."""

    def __init__(self, file: Any, decimal: str | None = None) -> None:
        if decimal not in (None, ".", ","):
            raise InputError(f"decimal must be '.' or ',', not {decimal!r}")
        self._file = file
        self._mark = decimal
        self._mark_is_sure = decimal is not None
        self._ambiguous: tuple[int, str] | None = None
        self._known: dict[str, int | float] = {}

    def read(self, line: int, text: Any) -> int | float:
        """Read a field, or check a number that is one already."""
        if not isinstance(text, str):
            return self._checked(line, text, text)
        value = self._known.get(text)
        if value is None:
            value = self._known[text] = self._parsed(line, text)
        return value

    def forget(self) -> None:
        """Drop the weights that were read so far, which in a long log would fill the memory."""
        self._known.clear()
        self._file.weights.clear()

    def finish(self) -> None:
        """Refuse a file whose marks could all be thousands separators."""
        if self._ambiguous and not self._mark_is_sure:
            line, text = self._ambiguous
            raise self._file.error(
                line,
                f"the weight {text!r} could be a decimal or have a thousands separator; "
                "remove the separators, or pass ",
                Remedy(decimal=self._mark),
            )

    def _parsed(self, line: int, text: str) -> int | float:
        if not is_number(text):
            code = ... if re.search(r"\d", text) else [text]  # "about 8" is hardly no answer
            cause = f"the weight {text[:40]!r} is not a number; if it means no answer, pass "
            raise self._file.error(line, cause, Remedy(unknown=code))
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
        return self._checked(line, number(text), text)

    def _checked(self, line: int, value: Any, shown: Any) -> Any:
        is_real = isinstance(value, Real | Decimal | np.bool_) and value == value
        if is_real and value < 0:
            raise self._file.error(line, *negative_weight(shown))
        if not (is_real and value <= LARGEST_WEIGHT):
            cause = "too large" if is_real else "not a number"
            raise self._file.error(line, f"the weight {shown!r:.42} is {cause}")
        if value:
            self._file.weights.add(value)
        return value


class NoAnswer:
    """The values that mean "no answer". 9, "9" and "9.0" are one, and letter case is ignored.

    NaN, None and pandas' NA stand for an empty cell, since that is what they are in a file.
    """

    def __init__(self, given: Any = ()) -> None:
        self.is_denied = given is False  # even "none" is a name
        self.given = [] if given is None or given is False else one_or_many(given)
        self._values = {self._value(each) for each in self.given}
        if any(not isinstance(x, str) and str(x) in _MISSING for x in self.given):
            self._values.add("")

    def __bool__(self) -> bool:
        return bool(self._values)

    def __contains__(self, field: Any) -> bool:
        return bool(self._values) and self._value(field) in self._values

    @property
    def numbers(self) -> list[float]:
        return [value for value in self._values if not isinstance(value, str)]

    @staticmethod
    def _value(field: Any) -> str | float:
        text = str(field).strip().casefold()
        return number(text) if is_number(text) else text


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
    return {text: unguarded(text) for text in distinct}


def unguarded(text: str) -> str:
    if _is_guarded(text):
        return text[1:]
    return _unquoted(text) if _CONVERTED.fullmatch(_unquoted(text)) else text


def guarded(text: str) -> str:
    """Add apostrophes to text that a spreadsheet, or our reader, would not keep as it is."""
    if _needs_guard(text):
        return "'" + text
    return f"'{text}'" if _CONVERTED.fullmatch(text) else text


def _needs_guard(text: str) -> bool:
    core = text.lstrip("'")
    return core.startswith(_FORMULA_STARTS) or is_number(core) or _unquoted(text) != text


def _is_guarded(text: str) -> bool:
    return text.startswith("'") and _needs_guard(text[1:])


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 2 and text[0] == text[-1] == "'" else text
