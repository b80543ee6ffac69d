"""A log of events, counted in blocks, so that memory follows the distinct edges of the slices."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress, count
from typing import Any

import numpy as np

from .._utils.memory import without_collecting
from ..exceptions import Remedy
from .accounts import Origin
from .builder import NetworkBuilder
from .edge_rows import LayerRows, add_rows, wrong_width
from .rows import Block, Rows, in_columns
from .slices import Slicing
from .values import Weights

_FEWEST_TO_MERGE = 200_000  # rows
_ZEROS = frozenset([0, "0", "0.0", "0,0", "0.00", "no", "No", "false", "False", "FALSE"])
_NO_TIME = np.inf  # the slice of a row that only declares a node


class _Tally:
    """Groups rows by their cells, with each group's first line and the sum of its weights."""

    def __init__(self, n_columns: int) -> None:
        self._codes: list[dict[Any, int]] = [
            defaultdict(count().__next__) for _ in range(n_columns)
        ]
        self._parts: list[list[np.ndarray]] = []  # each has lines, totals, and a code per column
        self._n_groups = 0
        self._n_waiting = 0

    def add(self, lines: Sequence[int], weights: np.ndarray, columns: list[Sequence[Any]]) -> None:
        coded = [
            np.fromiter(map(codes.__getitem__, cells), np.int32, len(cells))
            for codes, cells in zip(self._codes, columns, strict=True)
        ]
        self._parts.append([np.array(lines), weights, *coded])
        self._n_waiting += len(lines)
        # Merging only when the rows have doubled keeps the whole cost that of one sort.
        if self._n_waiting > max(self._n_groups, _FEWEST_TO_MERGE):
            self._merge()

    def groups(self) -> tuple[np.ndarray, np.ndarray, list[list[Any]]]:
        """Return the groups' first lines, totals and columns, in the order of those lines."""
        if not self._parts:
            return np.zeros(0, int), np.zeros(0), [[] for _ in self._codes]
        self._merge()
        lines, totals, *coded = self._parts.pop()
        order = np.argsort(lines)
        columns = [
            np.fromiter(codes, object, len(codes))[column[order]].tolist()
            for codes, column in zip(self._codes, coded, strict=True)
        ]
        return lines[order], totals[order], columns

    def _merge(self) -> None:
        lines, totals, *coded = map(np.concatenate, zip(*self._parts, strict=True))
        key = np.zeros(len(lines), np.int64)
        for codes, column in zip(self._codes, coded, strict=True):
            if (int(key.max()) + 1) * len(codes) >= 2**63:
                key = np.unique(key, return_inverse=True)[1]
            key = key * len(codes) + column
        order = np.argsort(key)
        starts = np.flatnonzero(np.diff(key[order], prepend=-1))
        merged = [np.minimum.reduceat(lines[order], starts), np.add.reduceat(totals[order], starts)]
        self._parts = [merged + [column[order[starts]] for column in coded]]
        self._n_groups = len(starts)
        self._n_waiting = 0


@without_collecting()
def add_events(
    builder: NetworkBuilder,
    slicing: Slicing,
    origin: Origin,
    rows: Rows,
    columns: Mapping[str, int],
    more_targets: Sequence[int],
    zeros: Mapping[int, list[str]],
) -> list[LayerRows]:
    """Add one row for all the events of a pair in a slice. Return the layers that they went to.

    The key of such a layer is the slice's number and the relation, or "" if there is none.
    `zeros` collects those of further columns, which may turn out to be weights.
    """
    roles = [role for role in columns if role not in ("time", "weight")]
    kept = [*(columns[role] for role in roles), *more_targets]
    is_weighted = "weight" in columns
    weights = Weights(origin, builder.decimal)
    tally = _Tally(len(kept) + 1 + is_weighted)
    n_events = 0
    coded: dict[float, tuple[int, Any]] = {}  # slices whose time may mean "no answer"
    for lines, cells in _blocks(origin, rows, columns, [*columns.values(), *more_targets, *zeros]):
        n_events += len(lines)
        for at, found in zeros.items():
            found += set(map(str, _ZEROS.intersection(cells[at]))).difference(found)
        slices = _slices(slicing, origin, (lines, cells), columns)
        if builder.no_answer.numbers:
            times = cells[columns["time"]]
            for time in filter(builder.no_answer.__contains__, set(times) - {""}):
                row = times.index(time)
                coded.setdefault(slices[row], (lines[row], time))
        keys = [slices.tolist(), *(cells[at] for at in kept)]
        amounts = np.ones(len(lines))
        if is_weighted:
            amounts, others = _amounts(builder, weights, lines, cells[columns["weight"]])
            keys.append(others)
        tally.add(lines, amounts, keys)
    weights.finish()

    # Each group becomes a row like any other, with its slice in the place of a layer.
    first_lines, sums, (numbers, *fields) = tally.groups()
    _refuse_codes_as_times(origin, coded, numbers)
    place = {role: at for at, role in enumerate(roles)}
    are_whole = np.array_equal(sums, sums.round().clip(0, 2**53))
    totals = (sums.astype(np.int64) if are_whole else sums).tolist()
    origin.weights.update(filter(None, totals))
    relations = fields[place["layer"]] if "layer" in place else [""] * len(numbers)
    if "layer" in place and "" in relations:
        for line, number, relation in zip(first_lines, numbers, relations, strict=True):
            if relation == "" and number != _NO_TIME:
                raise origin.error(int(line), "the row has no layer")
    if is_weighted:
        place["weight"] = len(kept)
        totals = [x if other is None else "" for x, other in zip(totals, fields[-1], strict=True)]
        fields[-1] = ["" if other is None else other for other in fields[-1]]
    place |= {"layer": len(fields), "total": len(fields) + 1}
    layers = ("" if key[0] == _NO_TIME else key for key in zip(numbers, relations, strict=True))
    grouped = map(list, zip(*fields, layers, totals, strict=True))
    table = replace(
        rows, header=[""] * (len(fields) + 2), body=zip(first_lines.tolist(), grouped, strict=True)
    )
    further_targets = range(len(roles), len(kept))
    added = add_rows(builder, origin, table, place, more_targets=further_targets)

    origin.n_rows += n_events - len(numbers)
    origin.n_repeats += n_events - len(numbers)
    origin.columns = {role: rows.header[at] for role, at in columns.items()}
    return added


def _refuse_codes_as_times(
    origin: Origin, coded: Mapping[float, tuple[int, Any]], slices: list[float]
) -> None:
    """A code such as 9 may also be a wave, but not if it lies far from all other times."""
    others = set(slices) - {*coded, _NO_TIME} if coded else set()
    if not others:
        return
    first, last = min(others), max(others)
    reach = max(last - first, 1)
    for number, (line, time) in coded.items():
        if not first - reach <= number <= last + reach:
            raise origin.error(
                line,
                f"the time {time} is among the values that mean no answer, so the row belongs to "
                "no slice. Give it a time, or remove it",
            )


def _blocks(
    origin: Origin, rows: Rows, columns: Mapping[str, int], used: list[int]
) -> Iterator[Block]:
    """Yield the `used` columns in blocks, without the rows that are empty or repeat the header."""
    heading = str(rows.header[columns["time"]])
    width = len(rows.header)
    for lines, cells in in_columns(
        rows, used, lambda line, fields: wrong_width(origin, line, fields, width, False)
    ):
        times = cells[columns["time"]]
        if "" in times or heading in times:
            headings = tuple(str(rows.header[at]) for at in cells)
            listed = list(zip(*cells.values(), strict=True))
            if n_headers := listed.count(headings):  # joined files repeat it
                origin.n_rows += n_headers
                origin.skipped["that repeat the header"] += n_headers
            is_kept = [row != headings and any(cell != "" for cell in row) for row in listed]
            lines = list(compress(lines, is_kept))
            cells = {at: list(compress(column, is_kept)) for at, column in cells.items()}
        if lines:
            yield lines, cells


def _slices(
    slicing: Slicing, origin: Origin, block: Block, columns: Mapping[str, int]
) -> np.ndarray:
    lines, cells = block
    times = cells[columns["time"]]

    def blame(cell: Any, *cause: str | Remedy) -> Exception:
        return origin.error(lines[times.index(cell)], *cause)

    if "" not in times:
        return slicing.slices_of(times, blame)
    for line, time, target in zip(lines, times, cells[columns["target"]], strict=True):
        if time == "" and target != "":
            raise origin.error(line, "the edge has no time")
    has_time = [time != "" for time in times]
    slices = np.full(len(times), _NO_TIME)
    if any(has_time):
        slices[has_time] = slicing.slices_of(list(compress(times, has_time)), blame)
    return slices


def _amounts(
    builder: NetworkBuilder, weights: Weights, lines: Sequence[int], cells: Sequence[Any]
) -> tuple[np.ndarray, list[Any]]:
    """Return the weights, and beside them None, or the cell if it is blank or means no answer."""
    first_line = dict(zip(reversed(cells), reversed(lines), strict=True))
    others = {cell: cell for cell in first_line if cell == "" or cell in builder.no_answer}
    amounts = {
        cell: 0 if cell in others else weights.read(line, cell) for cell, line in first_line.items()
    }
    weights.forget()
    return np.fromiter(map(amounts.__getitem__, cells), float), list(map(others.get, cells))
