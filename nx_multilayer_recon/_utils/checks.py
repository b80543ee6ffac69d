"""Checks of arguments, each with a message that names the cause."""

import difflib
import importlib
import math
from collections.abc import Collection, Container, Hashable, Iterable
from contextlib import suppress
from numbers import Integral, Real
from typing import Any

from ..exceptions import InputError

_MOST_NAMES_LISTED = 12


def whole_number(name: str, value: object, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r:.80}")
    return int(value)


def non_negative(name: str, value: object) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise InputError(f"{name} must be a finite number of at least 0, not {value!r:.80}")
    return float(value)


def proportion(name: str, value: object, *, allow_one: bool = False) -> float:
    if not isinstance(value, Real) or not (0 < float(value) < 1 or (allow_one and value == 1)):
        upper = "at most 1" if allow_one else "below 1"
        raise InputError(f"{name} must be above 0 and {upper}, not {value!r:.80}")
    return float(value)


def one_of(name: str, value: object, choices: Collection[str | None]) -> None:
    if not isinstance(value, str | None) or value not in choices:
        raise InputError(f"{name} must be one of {listing(choices)}, not {value!r:.80}")


def listing(names: Iterable[object]) -> str:
    shown = [repr(name) for name in names]
    more = len(shown) - _MOST_NAMES_LISTED
    return ", ".join(shown[:_MOST_NAMES_LISTED]) + (f" and {more} more" if more > 0 else "")


def suggestion(wanted: object, names: Iterable[object]) -> str:
    """Return "; did you mean ...?" with the nearest name, or nothing if none is near."""
    by_text = {str(name).casefold(): name for name in names}
    nearest = difflib.get_close_matches(str(wanted).casefold(), by_text, n=1)
    return f"; did you mean {by_text[nearest[0]]!r}?" if nearest else "."


def require_extra(module: str, extra: str) -> Any:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f'this needs {module.partition(".")[0]}: run pip install ".[{extra}]" in the '
            "folder of nx_multilayer_recon"
        ) from error


def one_or_many(given: Any, known: Container[Hashable] = ()) -> list[Any]:
    """Return the labels in a collection, or the one label that was given in its place.

    A tuple that is a `known` label, such as a node of a grid, is one label.
    """
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        return [given]
    with suppress(TypeError):  # a list is never a label
        if isinstance(given, Hashable) and given in known:
            return [given]
    return list(given)
