"""When each layer was observed: times that are given, or that the layers' names tell."""

import math
import re
from collections.abc import Collection, Hashable, Iterable, Mapping
from datetime import UTC, date, datetime, timedelta
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from .._utils.checks import listing
from ..exceptions import InputError, Remedy
from .layers import layer_position

Time: TypeAlias = float | date

_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_YEAR = r"(?P<year>(?:1[5-9]|2[01])\d\d)"
_MONTH_NAME = rf"(?P<name>{'|'.join(_MONTHS)})[a-z]*"
# Only spellings that cannot be misread. 01/02/2024 is not among them.
_DATES = [
    re.compile(rf"(?<![\d.]){pattern}(?!\d)", re.IGNORECASE)
    for pattern in (
        _YEAR + r"[-_./]?(?P<month>\d\d)[-_./]?(?P<day>\d\d)",
        _YEAR + r"[-_./](?P<month>\d\d?)[-_./](?P<day>\d\d?)",
        _YEAR + r"[-_/]?(?P<month>\d\d)",
        _YEAR + r"[-_/](?P<month>\d\d?)",
        _YEAR + r"[-_ ]?q(?P<quarter>[1-4])",
        r"q(?P<quarter>[1-4])[-_ ]?" + _YEAR,
        _YEAR + r"[-_ ]?w(?P<week>\d\d?)",
        _YEAR + r"[-_ ]?" + _MONTH_NAME,
        _MONTH_NAME + r"[-_ ]?" + _YEAR,
    )
]


def checked_times(times: Any, layers: Collection[Hashable]) -> dict[Hashable, Time] | None:
    """Return the times as plain numbers or dates, by layer. A list has one for each layer."""
    if times is None:
        return None
    if not hasattr(times, "items"):
        is_list = isinstance(times, Iterable) and not isinstance(times, str)
        listed = list(times) if is_list else []
        if not is_list or len(listed) != len(layers):
            raise InputError(
                "times must be a dict from layer to a number or date, or list one for each layer"
            )
        times = dict(zip(layers, listed, strict=True))
    given = dict(times.items())
    for name in given.keys() - set(layers):
        layer_position(name, layers)
    plain = {name: _plain_time(given[name], name) for name in layers if name in given}
    if len({isinstance(time, date) for time in plain.values()}) > 1:
        raise InputError("times must be all numbers or all dates, not some of each")
    return plain or None


def _plain_time(time: Any, layer: Hashable) -> Time:
    value = time
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[us]")
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str):
        value = _number_or_date(value)
    if hasattr(value, "to_timestamp"):  # a period of pandas
        value = value.to_timestamp()
    is_number = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    is_date = isinstance(value, date) and value == value  # pandas' NaT is a date too
    if not (is_number or is_date):
        raise InputError(
            f"the time of layer {layer!r} is {time!r:.60}, but it must be a number or a date"
        )
    return value


def _number_or_date(text: str) -> Time | None:
    if _NUMBER.fullmatch(text):
        return float(text) if "." in text else int(text)
    try:
        return date.fromisoformat(text) if len(text) <= 10 else datetime.fromisoformat(text)
    except ValueError:
        dates = _dates_in([text])
        return dates[0] if dates else None


def told_times(names: Iterable[Hashable]) -> dict[Hashable, Time] | None:
    """Return the times that names tell, such as 2019, "2019-03", "2019Q1" or "wave10", or None.

    The names of months alone tell nothing, since "dec" may lie before "jan" or after it.
    """
    listed = list(names)
    texts = [str(name) for name in listed]
    for reading in (_dates_in, _whole_texts, _varying_numbers):
        times = reading(texts)
        if times and len(set(times)) == len(listed):
            return dict(zip(listed, times, strict=True))
    return None


def _dates_in(texts: list[str]) -> list[Time] | None:
    """Read one spelling of a date in all texts, which may have the same words around it."""
    for pattern in _DATES:
        found = [match for text in texts if (match := pattern.search(text))]
        around = {(match.string[: match.start()], match.string[match.end() :]) for match in found}
        if len(found) == len(texts) and len(around) == 1:
            try:
                return [_date_of(**match.groupdict()) for match in found]
            except ValueError:  # as month 13
                continue
    return None


def _date_of(year: str, month: str = "1", day: str = "1", **other: str) -> date:
    if "week" in other:
        return date.fromisocalendar(int(year), int(other["week"]), 1)
    if "quarter" in other:
        return date(int(year), 3 * int(other["quarter"]) - 2, 1)
    if "name" in other:
        return date(int(year), _MONTHS.index(other["name"].lower()) + 1, 1)
    return date(int(year), int(month), int(day))


def _whole_texts(texts: list[str]) -> list[Time] | None:
    times = [time for text in texts if (time := _number_or_date(text)) is not None]
    is_one_kind = len({isinstance(time, date) for time in times}) == 1
    return times if is_one_kind and len(times) == len(texts) else None


def _varying_numbers(texts: list[str]) -> list[Time] | None:
    """Read names that differ in one number alone, as "wave2" and "Wave10" do."""
    parts = [re.split(r"(\d+)", text.casefold()) for text in texts]
    if len({len(own) for own in parts}) != 1:
        return None
    varying = [column for column in zip(*parts, strict=True) if len(set(column)) > 1]
    if len(varying) != 1 or not all(text.isdecimal() for text in varying[0]):
        return None
    return [int(text) for text in varying[0]]


def timeline(
    names: Collection[Hashable], times: Mapping[Hashable, Time] | None, is_ordered: bool
) -> dict[Hashable, float]:
    """Return the names that have a time, oldest first, each with its distance from the oldest.

    The unit is the usual gap between two of them, so evenly spaced slices are at 0, 1, 2 and so on.
    Without `times` the names must tell theirs, or the user must have put them in order.
    """
    times = times or told_times(names)
    if times is None:
        if not is_ordered and len(names) > 1:
            raise InputError(
                f"this needs the order in time of {listing(names)}, but their names do not tell "
                "it, and they stand as rows or files happened to list them. Give it with ",
                Remedy(times=...),
                " (in Python, as nxm.MultilayerGraph(M, times={name: number or date}))",
            )
        times = {name: position for position, name in enumerate(names)}
    timed = [name for name in names if name in times]
    clock = _on_one_scale([times[name] for name in timed])
    order = np.argsort(clock)
    gaps = np.diff(clock[order])
    for tie in np.flatnonzero(gaps == 0)[:1]:
        a, b = (timed[at] for at in order[tie : tie + 2])
        raise InputError(f"{a!r} and {b!r} have the same time, so neither follows the other")
    usual_gap = np.quantile(gaps, 0.5, method="lower") if len(gaps) else 1
    steps = np.round((clock[order] - clock.min(initial=np.inf)) / usual_gap, 6)
    return dict(zip((timed[at] for at in order), steps.tolist(), strict=True))


def _on_one_scale(times: list[Any]) -> np.ndarray:
    """Count dates in seconds or, if they keep to the calendar's months, in months."""
    if not times or not isinstance(times[0], date):
        return np.array(times, float)
    moments = [
        time if isinstance(time, datetime) else datetime(time.year, time.month, time.day)
        for time in times
    ]
    are_month_ends = all((moment + timedelta(days=1)).day == 1 for moment in moments)
    are_on_one_day = len({moment.day for moment in moments}) == 1
    if (are_month_ends or are_on_one_day) and len({moment.time() for moment in moments}) == 1:
        return np.array([12 * moment.year + moment.month for moment in moments], float)
    return np.array([moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() for moment in moments])
