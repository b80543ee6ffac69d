"""The errors and warnings of this package. All errors derive from `networkx.NetworkXError`."""

import os
from collections.abc import Mapping
from typing import Any

import networkx as nx


class Remedy(dict[str, Any]):
    """Keywords, with their values, that would mend a call. ``...`` is a value to be chosen."""

    def __str__(self) -> str:
        return ", ".join(f"{name}={_as_code(value)}" for name, value in self.items())


class Call(Remedy):
    """Keywords that are shown within the whole call of a reader, so that it can be copied."""

    function: str
    paths: Any  # or None for a DataFrame
    given: Mapping[str, Any]  # the keywords that the call had already

    def __str__(self) -> str:
        first = "frame" if self.paths is None else _as_code(self.paths)
        return f"nxm.{self.function}({first}, {Remedy({**self.given, **self})})"


class Excerpt(str):
    """Lines of a table within a message, whose line breaks the command does not spell out."""


def _as_code(value: Any) -> str:
    if value is ...:
        return ""
    if isinstance(value, list):
        return f"[{', '.join(map(_as_code, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {_as_code(x)}" for key, x in value.items()) + "}"
    if isinstance(value, os.PathLike):
        return repr(os.fspath(value))
    if isinstance(value, float) and value != value:
        return "float('nan')"
    return getattr(value, "__name__", repr(value))


class _Advising(Exception):
    """A message of text and remedies, so that the command can spell these as its own options."""

    def __init__(self, *parts: str | Remedy) -> None:
        super().__init__("".join(map(str, parts)))
        self.parts = parts

    @property
    def remedies(self) -> list[Remedy]:
        """The ways out that the message names, each as the keywords to add to the call."""
        named = [part for part in self.parts if isinstance(part, Remedy)]
        for call in (remedy for remedy in named if isinstance(remedy, Call)):
            return [call, *(remedy for remedy in named if call | remedy != call)]
        return named


class MultilayerError(_Advising, nx.NetworkXError):
    """The base of every error that this package raises, apart from `networkx.NodeNotFound`.

    Its ``remedies`` list the ways out that the message names, each as a dict of keywords.
    """


class InputError(MultilayerError, ValueError):
    """A network or an argument cannot be used as it was given."""


class LayerNotFound(InputError):
    """The network has no layer of this name."""


class FileFormatError(InputError):
    """A file is damaged or ambiguous. The message names the file, the line and the cause."""


class TooLargeError(InputError):
    """A request is past a stated limit, or cannot fit in the memory that this process may use."""


class NotAGraphError(MultilayerError, TypeError, AttributeError):
    """A `MultilayerGraph` was used as if it were one graph, or a list of them."""


class DownloadError(MultilayerError, OSError):
    """A data set could not be fetched, or was not the expected file."""


class ConvergenceWarning(UserWarning):
    """A fit stopped at `max_iter` while it was still improving."""


class SpellingWarning(_Advising, UserWarning):
    """Two nodes of an edge table differ only in letter case or spacing."""


class HiddenTiesWarning(UserWarning):
    """The nodes that are named as non-respondents have ties, which the mask leaves out."""


class NetworkFailedWarning(UserWarning):
    """One network of a Study gave no answer, so the pooled one is that of the others."""
