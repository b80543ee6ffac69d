"""What a reader knows of the order of the layers."""

import os
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any

from .._data.times import told_times
from ..graph import MultilayerGraph
from .columns import plain

_WORD_OF_TIME = re.compile(
    r"(survey|start|event|obs)?"
    r"(t|time|timestamp|datetime|date|when|year|yr|quarter|month|week|day|hour|wave|period|round"
    r"|decade|season|slice|snapshot)(s|id|no|nr|number|point|step|slice)?"
)


class Listing(list[Any]):
    """Paths in the order of a folder, which says nothing of time."""


def is_listing(paths: Any) -> bool:
    """Tell whether files come as a folder, a pattern or a set has them, not in a user's order."""
    if isinstance(paths, Mapping):
        return False
    if isinstance(paths, str | Listing) or not isinstance(paths, Sequence):
        return True
    names = (Path(path) for path in paths if isinstance(path, str | os.PathLike))
    return any(not path.exists() or (path.is_dir() and len(paths) == 1) for path in names)


def in_order(files: dict[Hashable, Any], is_listed: bool) -> dict[Hashable, Any]:
    """Keep a user's order of files, unless their names tell one. Put a2 before a10."""
    times: Mapping[Any, Any] = told_times(files) or {}
    if times:
        return {name: files[name] for name in _oldest_first(times)}
    if is_listed or is_alphabetical(list(map(str, files))):
        return {name: files[name] for name in sorted(files, key=natural_order)}
    return files


def is_alphabetical(names: list[str]) -> bool:
    """Tell whether names are sorted, by their characters or as a dictionary would have them."""
    return any(names == sorted(names, key=key) for key in (str, str.casefold, plain))


def natural_order(name: Hashable) -> list[Any]:
    parts = re.split(r"([0-9]+)", str(name).casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)]


def is_word_of_time(heading: Any) -> bool:
    return _WORD_OF_TIME.fullmatch(plain(heading)) is not None


def as_listed(network: MultilayerGraph, headings: Iterable[Any] = ()) -> MultilayerGraph:
    """Mark a reader's layers as being in no order, or put them in that of time if they have one.

    They do if their names are dates, or tell an order under `headings` such as "year".
    """
    times: Mapping[Any, Any] = told_times(network.layers) or {}
    are_dates = all(isinstance(time, date) for time in times.values())
    network._is_ordered = bool(times) and (are_dates or any(map(is_word_of_time, headings)))
    if network._is_ordered:
        network._layers = {name: network._layers[name] for name in _oldest_first(times)}
        network.times = times
    return network


def _oldest_first(times: Mapping[Hashable, Any]) -> list[Hashable]:
    # Only as text do dates compare with datetimes.
    keys = {name: str(time) if isinstance(time, date) else time for name, time in times.items()}
    return sorted(keys, key=keys.__getitem__)
