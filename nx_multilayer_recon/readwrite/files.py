"""Numbered lines from a path or an open file."""

import bz2
import glob
import gzip
import io
import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from itertools import chain, compress, starmap
from pathlib import Path
from typing import IO, Any, TypeAlias

from ..exceptions import FileFormatError, InputError, Remedy
from .accounts import Origin

File: TypeAlias = str | os.PathLike[str] | IO[Any]
Line: TypeAlias = tuple[int, str]

LONGEST_LINE = 1_000_000  # characters
MOST_UNPACKED = 2**31  # bytes
_MOST_MEMBERS = 100_000
_KEPT_BYTES = 1 << 24
_FIRST_BLOCK, _LARGEST_BLOCK = 1 << 11, 1 << 17  # characters
COMPRESSORS: dict[str, Any] = {".gz": gzip, ".gzip": gzip, ".bz2": bz2}
_OF_MACOS = "__MACOSX", "Icon\r"
_NO_DATA = re.compile(
    r"([.~]|(readme|licen[sc]e)(?![a-z])).*|.*\.(md|pdf|png|svg|jpg|ini|db)", re.IGNORECASE
)
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_files_read: ContextVar[list[Path] | None] = ContextVar("files_read", default=None)


@contextmanager
def noting_files() -> Iterator[list[Path]]:
    """Collect the path of every file that is read, also of those that another one names."""
    paths: list[Path] = []
    token = _files_read.set(paths)
    try:
        yield paths
    finally:
        _files_read.reset(token)


class TextFile(Origin):
    """A file to read. Its start is kept, so that looking at it first does not open it again."""

    delimiter: str | None = None  # unless the kind of file settles it

    def __init__(self, file: File, encoding: str = "utf-8") -> None:
        if not isinstance(file, str | os.PathLike) and not hasattr(file, "read"):
            raise InputError(f"expected a path or an open file, not {type(file).__name__}")
        try:
            "".encode(encoding)
        except LookupError:
            raise InputError(f"there is no text encoding called {encoding!r}") from None
        self._file = file
        self._start: bytes | None = None
        self.encoding = encoding
        name = file if isinstance(file, str | os.PathLike) else getattr(file, "name", None)
        self.path = Path(name) if name and isinstance(name, str | os.PathLike) else None
        self.can_reopen = isinstance(file, str | os.PathLike) and Path(file).is_file()
        super().__init__(str(self.path or "<open file>"))
        if self.path and (noted := _files_read.get()) is not None:
            noted.append(self.path)

    @classmethod
    def of(cls, file: "File | TextFile", encoding: str = "utf-8") -> "TextFile":
        return file if isinstance(file, TextFile) else cls(file, encoding)

    @property
    def stem(self) -> str:
        """The name of the layer that the file holds."""
        return composed(plain_name(self.path).stem) if self.path else "layer"

    @property
    def suffix(self) -> str:
        return plain_name(self.path).suffix.lower() if self.path else ""

    def lines(self) -> Iterator[Line]:
        """Yield the number and text of each line that is not blank."""
        return chain.from_iterable(self._blocks())

    def _blocks(self) -> Iterator[Iterator[Line]]:
        """Read many lines at once, but few at first, since a look at the start is often all."""
        with ExitStack() as stack:
            text = self._as_text(self._open(stack), stack)
            number = 0
            size = _FIRST_BLOCK
            try:
                while block := text.read(size):
                    block += text.readline(LONGEST_LINE + 2)
                    block = block.replace("\r\n", "\n").replace("\r", "\n")
                    lines = block.removesuffix("\n").split("\n")
                    if len(block) > LONGEST_LINE or "\0" in block or not block.isascii():
                        checked = starmap(self._checked, enumerate(lines, number + 1))
                        yield (row for row in enumerate(checked, number + 1) if row[1].strip())
                    else:
                        yield compress(enumerate(lines, number + 1), map(str.strip, lines))
                    number += len(lines)
                    size = min(2 * size, _LARGEST_BLOCK)
            except UnicodeError:
                raise self._not_text(number + 1) from None
            except (OSError, EOFError, zlib.error) as error:
                raise self.error(number + 1, f"the file cannot be read ({error})") from None

    def content(self, n_bytes: int = -1) -> bytes:
        with ExitStack() as stack:
            return self._read(self._open(stack), n_bytes)

    def _read(self, stream: IO[Any], n_bytes: int) -> bytes:
        try:
            return stream.read(n_bytes)
        except (OSError, EOFError, zlib.error) as error:
            raise self.error(None, f"the file cannot be read ({error})") from None

    def text(self) -> str:
        try:
            return self.content().decode(self.encoding).removeprefix("\ufeff")
        except UnicodeError:
            raise self._not_text(0) from None

    def _open(self, stack: ExitStack) -> IO[Any]:
        if not isinstance(self._file, str | os.PathLike):
            return self._file
        path = self._file
        opener = COMPRESSORS.get(Path(path).suffix.lower(), io)
        if not self.can_reopen:  # a pipe, or no file at all
            return stack.enter_context(opener.open(path, "rb"))
        if self._start is None:
            with opener.open(path, "rb") as stream:
                self._start = self._read(stream, _KEPT_BYTES)
        if len(self._start) < _KEPT_BYTES:
            return io.BytesIO(self._start)
        return io.BufferedReader(
            _Resumed(self._start, lambda: stack.enter_context(opener.open(path, "rb")))
        )

    def _as_text(self, stream: Any, stack: ExitStack) -> IO[str]:
        if isinstance(stream.read(0), str):
            return stream
        # Undecodable bytes are kept as surrogates, so that the error can name their line.
        text = io.TextIOWrapper(stream, self.encoding, errors="surrogateescape")
        stack.callback(lambda: text.closed or text.detach())  # the caller's file stays open
        return text

    def _checked(self, number: int, line: str) -> str:
        if ("\0" in line or not line.isascii()) and _NOT_TEXT.search(line):
            raise self._not_text(number)
        if len(line) > LONGEST_LINE:
            raise self.error(number, f"the line is longer than {LONGEST_LINE:,} characters")
        return line.removeprefix("\ufeff")

    def _not_text(self, number: int) -> Exception:
        """Name other encodings only once, so that the advice never leads in a circle."""
        cause = f"this is not {self.encoding} text. "
        if self.encoding != "utf-8":
            return self.error(number, cause, "Save it as UTF-8 in the program that made it")
        has_nul = b"\0" in (self._start or b"")
        likely, other = ("utf-16", "cp1252") if has_nul else ("cp1252", "utf-16")
        advice = "For text in another encoding, pass ", Remedy(encoding=likely)
        return self.error(number, cause, *advice, " or ", Remedy(encoding=other))


class _Resumed(io.RawIOBase):
    """Serves the kept start of a file, and opens the file only for what lies beyond."""

    def __init__(self, start: bytes, reopen: Callable[[], IO[bytes]]) -> None:
        self._stream: Any = io.BytesIO(start)
        self._reopen: Callable[[], IO[bytes]] | None = reopen

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        n_bytes = self._stream.readinto(buffer)
        if n_bytes or self._reopen is None:
            return n_bytes
        self._stream = self._reopen()
        self._reopen = None
        self._stream.seek(_KEPT_BYTES)
        return self._stream.readinto(buffer)


@contextmanager
def naming_damage(file: TextFile, kind: str) -> Iterator[None]:
    """Blame the file for what a library raises: on damage, they let any kind of error through."""
    try:
        yield
    except FileFormatError:
        raise
    except Exception as error:
        raise file.error(None, f"this is no {kind}, or it is damaged ({error})") from None


@contextmanager
def opened_archive(file: TextFile, kind: str) -> Iterator[zipfile.ZipFile]:
    """Open a zip archive that is within the limits, and name any damage that shows meanwhile."""
    content = io.BytesIO(file.content())
    with naming_damage(file, kind), zipfile.ZipFile(content) as archive:
        sizes = [member.file_size for member in archive.infolist()]
        if sum(sizes) > MOST_UNPACKED or len(sizes) > _MOST_MEMBERS:
            raise file.error(None, "it unpacks to more than 2 GiB, or to over 100,000 files")
        yield archive


def is_data_file(name: str) -> bool:
    """Tell whether a file of this name counts when its folder is read."""
    return name not in _OF_MACOS and not _NO_DATA.fullmatch(name)


def matching_paths(path: str | os.PathLike[str]) -> list[str]:
    """Return a folder's data files, a pattern's matches, or else the path itself."""
    name = os.fspath(path)
    if Path(name).is_dir():
        files = (file for file in sorted(Path(name).iterdir()) if file.is_file())
        return [str(file) for file in files if is_data_file(file.name)]
    matches = [name] if Path(name).exists() else sorted(glob.glob(name)) or [name]  # noqa: PTH207
    return [match for match in matches if Path(match).name not in _OF_MACOS]


def composed(text: str) -> str:
    """Write a letter and its accent as one character. macOS keeps them as two."""
    return unicodedata.normalize("NFC", text)


def plain_name(path: Path) -> Path:
    """Return the path without the suffix of its compression."""
    return path.with_suffix("") if path.suffix.lower() in COMPRESSORS else path


def beside(path: Path, name: str) -> Path | None:
    """Return the file of this name in the same folder, compressed or not, if there is one."""
    candidates = (path.parent / (name + suffix) for suffix in ("", *COMPRESSORS))
    return next(filter(os.path.isfile, candidates), None)
