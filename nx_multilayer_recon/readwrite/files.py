"""Numbered lines from a path or an open file, and writes that cannot leave half a file."""

import bz2
import glob
import gzip
import io
import os
import re
import shutil
import uuid
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeAlias

from ..exceptions import FileFormatError, InputError

File: TypeAlias = str | os.PathLike[str] | IO[Any]
Line: TypeAlias = tuple[int, str]

LONGEST_LINE = 1_000_000  # characters
_COMPRESSORS: dict[str, Any] = {".gz": gzip, ".gzip": gzip, ".bz2": bz2}
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


class TextFile:
    """A file to read, which knows how to name itself in an error."""

    def __init__(self, file: File, encoding: str = "utf-8") -> None:
        if not isinstance(file, str | os.PathLike) and not hasattr(file, "read"):
            raise InputError(f"expected a path or an open file, not {type(file).__name__}")
        try:
            "".encode(encoding)
        except LookupError:
            raise InputError(f"there is no text encoding called {encoding!r}") from None
        self._file, self.encoding = file, encoding
        name = file if isinstance(file, str | os.PathLike) else getattr(file, "name", None)
        self.path = Path(name) if name and isinstance(name, str | os.PathLike) else None
        self.name = str(self.path or "<open file>")
        self.usual_decimal = "."  # a comma, once semicolons turn out to separate the fields

    def error(self, line: int | None, cause: str) -> FileFormatError:
        return FileFormatError(f"{self.name}{f', line {line}' if line else ''}: {cause}")

    def lines(self) -> Iterator[Line]:
        """Yield the number and text of each line that is not blank."""
        with ExitStack() as stack:
            text, number = self._open(stack), 0
            try:
                for line in iter(partial(text.readline, LONGEST_LINE + 2), ""):
                    number += 1
                    line = line.rstrip("\r\n")
                    if len(line) > LONGEST_LINE or "\0" in line or not line.isascii():
                        line = self._checked(number, line)
                    if line and not line.isspace():
                        yield number, line
            except UnicodeError:
                raise self._not_text(number + 1) from None
            except (OSError, EOFError, zlib.error) as error:
                raise self.error(number + 1, f"the file cannot be read ({error})") from None

    def _open(self, stack: ExitStack) -> IO[str]:
        stream: Any = self._file
        if isinstance(stream, str | os.PathLike):
            opener = _COMPRESSORS.get(Path(stream).suffix.lower(), io)
            stream = stack.enter_context(opener.open(stream, "rb"))
        if isinstance(stream.read(0), str):
            return stream
        # Undecodable bytes are kept as surrogates, so that the error can name their line.
        text = io.TextIOWrapper(stream, self.encoding, errors="surrogateescape")
        stack.callback(lambda: text.closed or text.detach())  # the caller's file stays open
        return text

    def _checked(self, number: int, line: str) -> str:
        if _NOT_TEXT.search(line):
            raise self._not_text(number)
        if len(line) > LONGEST_LINE:
            raise self.error(number, f"the line is longer than {LONGEST_LINE:,} characters")
        return line.removeprefix("\ufeff")

    def _not_text(self, number: int) -> FileFormatError:
        return self.error(
            number,
            f"this is not {self.encoding} text. Save a workbook as CSV first; for text in "
            "another encoding, pass it as in encoding='cp1252' or encoding='utf-16'",
        )


def matching_paths(path: str | os.PathLike[str]) -> list[str]:
    """Return the files that a pattern matches, or the path itself if it exists or matches none."""
    name = os.fspath(path)
    return [name] if Path(name).exists() else glob.glob(name) or [name]  # noqa: PTH207


def plain_name(path: Path) -> Path:
    """Return the path without the suffix of its compression."""
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSORS else path


def beside(path: Path, name: str) -> Path | None:
    """Return the file of this name in the same folder, compressed or not, if there is one."""
    candidates = (path.parent / (name + suffix) for suffix in ("", *_COMPRESSORS))
    return next(filter(os.path.isfile, candidates), None)


def write_text(file: File, text: str) -> None:
    if isinstance(file, str | os.PathLike):
        if Path(file).suffix.lower() in (".xlsx", ".xls", ".ods"):
            raise InputError(f"{file} would be a workbook, but this writes text; name it .csv")
        compressor = _COMPRESSORS.get(Path(file).suffix.lower())
        replace_file(file, compressor.compress(text.encode()) if compressor else text.encode())
    else:
        is_binary = isinstance(file, io.IOBase) and not isinstance(file, io.TextIOBase)
        file.write(text.encode() if is_binary or "b" in getattr(file, "mode", "") else text)


def replace_file(path: str | os.PathLike[str], content: bytes) -> None:
    """Write beside the file and then swap, so that a failure leaves the old one whole."""
    if Path(path).exists() and not Path(path).is_file():  # a pipe or device cannot be swapped
        Path(path).write_bytes(content)
        return
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        draft.touch()
        if target.exists():
            shutil.copymode(target, draft)
        draft.write_bytes(content)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)
