"""What the public readers share: a zip archive is a folder, and one error asks everything."""

import os
import tempfile
import warnings
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast

from ..exceptions import Call, Excerpt, InputError, Remedy
from .files import TextFile, is_data_file, matching_paths, opened_archive

Reader = TypeVar("Reader", bound=Callable[..., Any])

_MOST_ROUNDS = 8
_MOST_BYTES_TO_TRY = 1 << 24  # beyond that, reading again would hold up the error
_NEW_LINE = Excerpt("\n")  # our own, which the command tells from one in a user's text
_is_reading = ContextVar("is_reading", default=False)


def reader(function: Reader) -> Reader:
    """Mark a function that users call. Readers that it calls in turn stay plain."""
    first = function.__code__.co_varnames[0]

    @wraps(function)
    def read(*arguments: Any, **options: Any) -> Any:
        if not arguments and first in options:
            arguments = (options.pop(first),)
        if len(arguments) != 1 or _is_reading.get():
            return function(*arguments, **options)
        token = _is_reading.set(True)
        try:
            return _with_zip_as_folder(function, arguments[0], options)
        except InputError as error:
            asked = _with_call(error, function, arguments[0], options)
            raise asked.with_traceback(error.__traceback__) from None
        finally:
            _is_reading.reset(token)

    return cast(Reader, read)


def _with_call(
    error: InputError, function: Callable[..., Any], paths: Any, options: Mapping[str, Any]
) -> InputError:
    """Try the first answer to each question in turn, so that the call that is offered works."""
    has_open_file = any(hasattr(value, "read") for value in options.values())
    if not error.remedies or has_open_file or not _can_read_again(paths):
        return error
    call = Call()
    call.function, call.given = function.__name__, options
    call.paths = None if hasattr(paths, "columns") else paths
    parts = list(error.parts)
    latest = error
    for _ in range(_MOST_ROUNDS):
        tried = {**options, **call}
        answer = dict(latest.remedies[0]) if latest.remedies else {}
        if isinstance(answer.get("unknown"), list) and isinstance(tried.get("unknown"), list):
            answer["unknown"] = list(dict.fromkeys(tried["unknown"] + answer["unknown"]))
        if ... in answer.values() or tried | answer == tried:
            break
        call |= answer
        try:
            with warnings.catch_warnings(action="ignore"):
                result = _with_zip_as_folder(function, paths, tried | answer)
        except InputError as further:
            latest = further
            is_shown = any(isinstance(part, Excerpt) and part.strip() for part in parts)
            rest = (" " if is_shown and isinstance(x, Excerpt) else x for x in further.parts)
            parts += [".", _NEW_LINE, "After that: ", *rest]
        except TypeError:  # this reader does not take that option
            break
        else:
            summary = f"With the first answers, this gives {result.describe()}:"
            return type(error)(*parts, ".", _NEW_LINE, summary, _NEW_LINE, call)
    return type(error)(*parts)


def _can_read_again(paths: Any) -> bool:
    """An open file or a pipe is used up, and a large file takes too long."""
    if hasattr(paths, "memory_usage"):
        return paths.memory_usage().sum() <= _MOST_BYTES_TO_TRY
    given = list(paths.values()) if isinstance(paths, Mapping) else paths
    given = given if isinstance(given, list | tuple) else [given]
    if not all(isinstance(path, str | os.PathLike) for path in given):
        return False
    files = [Path(name) for path in given for name in matching_paths(path)]
    if not all(file.is_file() or file.is_dir() for file in files):
        return False
    return sum(file.stat().st_size for file in files) <= _MOST_BYTES_TO_TRY


def _with_zip_as_folder(
    function: Callable[..., Any], paths: Any, options: Mapping[str, Any]
) -> Any:
    path = paths[0] if isinstance(paths, list) and len(paths) == 1 else paths
    if not isinstance(path, str | os.PathLike) or Path(path).suffix.lower() != ".zip":
        return function(paths, **options)
    with tempfile.TemporaryDirectory() as root:

        def renamed(part: Any) -> Any:
            if isinstance(part, Remedy):
                return Remedy({keyword: renamed(value) for keyword, value in part.items()})
            is_place = isinstance(part, str) and root in part
            return part.replace(root, os.fspath(path)) if is_place else part

        with opened_archive(TextFile(path), "zip archive") as archive:
            archive.extractall(root)
        place = Path(root)
        while place.is_dir():  # most archives hold one folder, or one file
            inside = [entry for entry in place.iterdir() if is_data_file(entry.name)]
            if len(inside) != 1:
                break
            (place,) = inside
        nodes = options.get("nodes")
        if isinstance(nodes, str | os.PathLike) and Path(nodes).is_relative_to(path):
            options = {**options, "nodes": str(root / Path(nodes).relative_to(path))}
        try:
            result = function(place, **options)
        except InputError as error:
            raise type(error)(*map(renamed, error.parts)) from None
    for network in result.values() if isinstance(result, Mapping) else [result]:
        if network.source:
            rows = [list(map(renamed, row)) for row in network.source.rows]
            network.source = replace(network.source, rows=rows)
    return result
