"""Chooses a reader by the names of the files."""

import inspect
import os
from collections.abc import Callable, Iterable
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import networkx as nx
import numpy as np

from .._utils.checks import one_of
from ..exceptions import FileFormatError, InputError
from ..graph import MultilayerGraph
from .comune import read_comune
from .convert import from_arrays, from_networkx
from .edgelist import read_edgelist
from .files import matching_paths, plain_name
from .layer_files import read_layer_files
from .mpx import read_mpx
from .multitensor import read_multitensor
from .muxviz import read_muxviz


def _read_npy(path: str, directed: bool | None = None) -> MultilayerGraph:
    try:
        array = np.load(path)
    except (ValueError, EOFError):
        raise FileFormatError(f"{path}: this is no NumPy array of numbers") from None
    return from_arrays(array, directed=directed)


def _read_graphml(path: str) -> MultilayerGraph:
    try:
        G = nx.read_graphml(path)
    except (ParseError, ValueError, KeyError, nx.NetworkXError) as error:
        raise FileFormatError(f"{path}: this is no valid GraphML ({error})") from None
    return from_networkx(G)


_OF_SEVERAL_FILES: dict[str, Callable[..., MultilayerGraph]] = {
    "layers": read_layer_files,
    "matrices": partial(read_layer_files, matrix=True),
}
FORMATS: dict[str, Callable[..., MultilayerGraph]] = {
    "edgelist": read_edgelist,
    **_OF_SEVERAL_FILES,
    "comune": read_comune,
    "mpx": read_mpx,
    "muxviz": read_muxviz,
    "multitensor": read_multitensor,
    "npy": _read_npy,
    "graphml": _read_graphml,
}
_BY_NAME = {
    "*.mpx": "mpx",
    "*.edges": "comune",
    "*config*.txt": "muxviz",
    "*.dat": "multitensor",
    "*.npy": "npy",
    "*.graphml": "graphml",
}


def read_network(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    format: str | None = None,
    **options: Any,
) -> MultilayerGraph:
    """Read a network in any format, choosing the reader as the command does.

    Parameters
    ----------
    paths : path, pattern such as "data/*.txt", or a list of them
    format : str, optional
        "edgelist", "layers", "matrices", "comune", "mpx", "muxviz", "multitensor", "npy" or
        "graphml". By default several files are "layers". One file goes by its name (``*.edges``,
        ``*.mpx``, ``*config*.txt``, ``*.dat``, ``*.npy``, ``*.graphml``), or is an "edgelist".
    **options
        Passed to the reader, such as `directed` and `encoding`.
    """
    one_of("format", format, (None, *FORMATS))
    if hasattr(paths, "read") or hasattr(paths, "columns"):
        raise InputError("this takes paths; see nxm.read_edgelist and nxm.from_pandas_edgelist")
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    files = [file for path in given for file in matching_paths(path)]
    name = format or _format_of(files)
    if len(files) != 1 and name not in _OF_SEVERAL_FILES:
        raise InputError(f"the {name} format takes one file, not {len(files)}")
    for keyword in options:
        if keyword not in inspect.signature(FORMATS[name]).parameters:
            raise InputError(f"{keyword}= does not apply to the {name} format")
    return FORMATS[name](files if name in _OF_SEVERAL_FILES else files[0], **options)


def _format_of(files: list[str]) -> str:
    names = [plain_name(Path(file)).name.lower() for file in files]
    if len(files) == 1:
        return next(
            (f for pattern, f in _BY_NAME.items() if fnmatch(names[0], pattern)), "edgelist"
        )
    for file, name in zip(files, names, strict=True):
        if name.endswith((".mpx", "_multiplex.edges", "config.txt")):
            raise InputError(f"{file} holds a whole network, so give it alone")
    return "layers"
