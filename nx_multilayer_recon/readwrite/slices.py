"""From the cells of a column of times to slices of time, and their names."""

import math
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from itertools import repeat
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from .._data.times import Time, told_times
from .._utils.checks import listing
from ..exceptions import InputError, Remedy, TooLargeError
from .columns import Column
from .values import is_number

Every: TypeAlias = str | float | timedelta | None
Blame: TypeAlias = Callable[..., Exception]  # makes the error for a cell, from its message's parts

MOST_SLICES = 100_000
_DAY = 86_400
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": _DAY, "week": 7 * _DAY}
_MONTHS = {"month": 1, "year": 12}
_LENGTH = re.compile(r"(\d+)? ?(second|minute|hour|day|week|month|year)s?")
_EPOCH = datetime(1970, 1, 1)
_FIRST_MONDAY = 4 * _DAY
_UNIX_SECONDS = -1e10, 1e10  # from 1653 to 2286; milliseconds lie beyond
_YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d\d?)(?:\2(\d\d?)(?!\d)(.*))?")
_YEAR_LAST = re.compile(r"\d\d?[-/.]\d\d?[-/.]\d\d")
# As in 202401, 20240131 and 20240131093000.
_PACKED_DATE = re.compile(r"((?:1[5-9]|2[01])\d\d)(0[1-9]|1[0-2])(?:([0-3]\d)(\d{6})?)?")
_ROUNDED = re.compile(r"\d[.,]\d{1,5}E\+\d\d")  # as a spreadsheet saves a long number
_SPREADSHEET_1970 = 25_569  # a spreadsheet counts the days since 1900


class Slicing:
    """Cuts the times of one or more tables into slices.

    A slice is known by a number. With `every`, that counts the slices since 1970, or since 0 for
    plain numbers, so that neither the order of the rows nor the first event moves a boundary.
    """

    def __init__(self, column: Column, every: Every = None, keeps_layers: bool = False) -> None:
        self.column = column
        self.every = every
        self.keeps_layers = keeps_layers  # so that a layer is a slice of one relation
        self._length, self._unit = _length_of(every)
        self._kind = ""  # "dates", "numbers" or "names", as the first cells tell
        self._seen: set[float] = set()
        self._names: dict[str, int] = {}
        self._farthest = 0.0  # of the numbers that are taken for Unix seconds

    @classmethod
    def of(cls, time: "Column | Slicing", every: Every) -> "Slicing | None":
        if time is None or time is False:
            if every is not None:
                raise InputError(
                    Remedy(every=...), " needs the column of times in ", Remedy(time=...)
                )
            return None
        return time if isinstance(time, Slicing) else cls(time, every)

    def slices_of(self, cells: Sequence[Any], blame: Blame) -> np.ndarray:
        """Return the number of each cell's slice."""
        self._kind = self._kind or self._kind_of(cells, blame)
        if self._kind == "names":
            found = np.array(
                [self._names.setdefault(str(x), len(self._names)) for x in cells], float
            )
        elif self._kind == "dates":
            # A day is that of the clock on the wall. An hour is the same everywhere.
            is_local = self._unit == "months" or (self._length or 1) % _DAY == 0
            found = self._cut(_seconds(cells, is_local, blame))
        else:
            found = self._cut(self._numbers(cells, blame))
        self._seen.update(np.unique(found).tolist())
        self.require_few(1)
        return found

    def require_few(self, n_layers: int) -> None:
        n_slices = max(self._seen) - min(self._seen) + 1 if self._length else len(self._seen)
        if n_slices * n_layers > MOST_SLICES:
            raise TooLargeError(
                f"the times give at least {n_slices:,.0f} slices"
                + (f" of {n_layers:,} layers" if n_layers > 1 else "")
                + f", and the limit is {MOST_SLICES:,} layers in all. Look for a mistyped time, "
                "or make the slices longer with ",
                Remedy(every=...),
            )

    def layout(self) -> dict[float, tuple[Hashable, Time]]:
        """Return the name and the time of each slice, oldest first, with the empty ones between."""
        if not self._seen:
            raise InputError("the table has no row with a time")
        if self._kind == "names":
            return self._named_layout()
        if self._length:
            numbers = np.arange(min(self._seen), max(self._seen) + 1)
        else:
            numbers = np.array(sorted(self._seen))
        starts = numbers * (self._length or 1)
        times: list[Any]
        if self._kind == "numbers" and not self._unit:
            are_whole = bool((starts % 1 == 0).all())
            names = times = [int(x) if are_whole else float(f"{x:.15g}") for x in starts]
        else:
            self._refuse_small_numbers()
            names, times = self._as_dates(starts)
        return dict(zip(numbers.tolist(), zip(names, times, strict=True), strict=True))

    def _kind_of(self, cells: Sequence[Any], blame: Blame) -> str:
        first = str(cells[0])
        if _ROUNDED.fullmatch(first):
            raise blame(
                cells[0],
                f"the time {first} is a long number that a spreadsheet has rounded; save that "
                "column as text",
            )
        if all(_PACKED_DATE.fullmatch(str(cell)) for cell in cells):
            kind = "dates"
        elif is_number(first):
            kind = "numbers"
        elif _YEAR_FIRST.fullmatch(first) or _YEAR_LAST.match(first) or self._length:
            kind = "dates"
        else:
            kind = "names"
        if kind == "dates" and self._length and not self._unit:
            _moment(cells[0], blame)
            is_short = self._length <= 366
            raise blame(
                cells[0],
                f"the times are dates, so a length of {self.every} needs a unit, as in ",
                Remedy(every=f"{math.ceil(self._length)} {'days' if is_short else 'seconds'}"),
            )
        is_yearly = self._unit == "months" and self._length % 12 == 0
        if is_yearly and all(re.fullmatch(r"[12]\d{3}(\.0)?", str(cell)) for cell in cells):
            self._length //= 12  # the numbers are years already
            self._unit = ""
        return kind

    def _numbers(self, cells: Sequence[Any], blame: Blame) -> np.ndarray:
        try:
            values = np.fromiter(map(float, cells), float, len(cells))
        except (ValueError, TypeError):
            values = np.array(
                [float(x) if is_number(str(x)) and "," not in str(x) else np.nan for x in cells]
            )
        for at in np.flatnonzero(~np.isfinite(values))[:1]:
            raise blame(cells[at], f"the time {cells[at]!r:.42} is no plain number, as others are")
        if self._unit:
            for at in np.flatnonzero(values != values.clip(*_UNIX_SECONDS))[:1]:
                raise blame(
                    cells[at],
                    f"the time {cells[at]} is too large for Unix seconds. If it counts "
                    "milliseconds, divide by 1000, or give a length in that unit, as for a day ",
                    Remedy(every=1000 * _DAY),
                )
            self._farthest = max(self._farthest, np.abs(values).max())
        return values

    def _cut(self, values: np.ndarray) -> np.ndarray:
        if not self._length:
            return values
        if self._unit == "months":
            seconds = np.floor(values).astype(np.int64).astype("datetime64[s]")
            values = seconds.astype("datetime64[M]").astype(float) + 12 * _EPOCH.year
        elif self._unit == "weeks":
            values = values - _FIRST_MONDAY
        # Without the rounding, 0.3 would fall into the slice before that of 3 * 0.1.
        return np.floor(np.round(values / self._length, 9))

    def _refuse_small_numbers(self) -> None:
        """Years, or a spreadsheet's counts of days, would all fall into the first day of 1970."""
        length = self._length * (31 * _DAY if self._unit == "months" else 1)
        may_count_days = (min(self._seen) + 1) * length > _SPREADSHEET_1970
        least = max(length, _DAY) if len(self._seen) == 1 or may_count_days else length
        if self._kind == "numbers" and self._farthest < least:
            raise InputError(
                f"the times are at most {self._farthest:g}, so they are hardly Unix seconds. "
                "If they are a spreadsheet's dates, save them as in 2024-01-31. Otherwise give "
                "the length of a slice in their own unit, as in ",
                Remedy(every=1),
            )

    def _as_dates(self, starts: np.ndarray) -> tuple[list[Any], list[Any]]:
        """Name the slices by as much of ISO 8601 as they need."""
        if self._unit == "months":
            days = [date(int(start // 12), int(start % 12) + 1, 1) for start in starts]
            n_characters = 4 if self._length % 12 == 0 else 7
            return [day.isoformat()[:n_characters] for day in days], days
        if self._unit == "weeks":
            starts = starts + _FIRST_MONDAY
        moments = [_EPOCH + timedelta(seconds=start) for start in starts.tolist()]
        steps = np.append(starts, self._length)
        if not (steps % _DAY).any():
            days = [moment.date() for moment in moments]
            are_months = not self._length and len(days) > 1 and all(day.day == 1 for day in days)
            return [day.isoformat()[: 7 if are_months else 10] for day in days], days
        precision = "auto" if (steps % 60).any() else "minutes"
        return [moment.isoformat(timespec=precision) for moment in moments], moments

    def _named_layout(self) -> dict[float, tuple[Hashable, Time]]:
        times: Mapping[Any, Any] | None = told_times(self._names)
        if times is None:
            raise InputError(
                f"the times {listing(self._names)} do not tell their order. Write them as numbers "
                "or as in 2024-01-31, or read them as layers without an order, with ",
                Remedy(layer=self.column),
                " in place of ",
                Remedy(time=...),
            )
        return {
            self._names[name]: (name, times[name]) for name in sorted(times, key=times.__getitem__)
        }


def _length_of(every: Any) -> tuple[float, str]:
    """Return a slice's length, and "months", "seconds", "weeks" (seconds from a Monday) or ""."""
    if every is None:
        return 0, ""
    length = math.nan
    unit = ""
    if isinstance(every, str) and (found := _LENGTH.fullmatch(every.strip().casefold())):
        word = found[2]
        length = int(found[1] or 1) * (_SECONDS | _MONTHS)[word]
        unit = "months" if word in _MONTHS else "weeks" if word == "week" else "seconds"
    elif isinstance(every, timedelta | np.timedelta64):
        length = float(np.timedelta64(every) / np.timedelta64(1, "s"))
        unit = "seconds"
    elif isinstance(every, Real) and not isinstance(every, bool):
        length = float(every)
    if not 0 < length < math.inf:
        raise InputError(
            Remedy(every=...),
            " must be hour, day, week, month or year, several of them as in '15 minutes', or a "
            f"length above 0, not {every!r}",
        )
    return length, unit


def _seconds(cells: Sequence[Any], is_local: bool, blame: Blame) -> np.ndarray:
    """Count the seconds since 1970. A time with an offset is in UTC, unless it `is_local`."""
    try:  # nearly every log has plain ISO text or datetimes; pandas' own subtraction is slow
        plain = cells if isinstance(cells[0], datetime) else map(datetime.fromisoformat, cells)
        spans: list[Any] = list(map(datetime.__sub__, plain, repeat(_EPOCH)))
    except (ValueError, TypeError):
        moments = (_moment(cell, blame) for cell in cells)
        spans = [
            (x.astimezone(UTC) if x.tzinfo and not is_local else x).replace(tzinfo=None) - _EPOCH
            for x in moments
        ]
    return np.fromiter(map(timedelta.total_seconds, spans), float, len(spans))


def _moment(cell: Any, blame: Blame) -> datetime:
    text = str(cell)
    if found := _PACKED_DATE.fullmatch(text):
        year, month, day, clock = found.groups("")
        text = f"{year}{month}{day or 1:0>2}T{clock or '00'}"
    elif found := _YEAR_FIRST.fullmatch(text):
        year, _, month, day, clock = found.groups("")
        clock = re.sub(r"^[ T](?=\d:)", " 0", clock).replace(" UTC", "Z")
        text = f"{year}-{month:0>2}-{day or 1:0>2}{clock}"
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        cause = "is no ISO date"
        if _YEAR_LAST.match(text):
            cause = "is in a form that may have the day or the month first"
        raise blame(
            cell, f"the time {cell!r:.42} {cause}; write it as in 2024-01-31 or 2024-01-31 09:30"
        ) from None
