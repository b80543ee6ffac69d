"""Chooses a reader by the names of the files."""

import glob
import inspect
from argparse import Namespace
from collections.abc import Callable
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import ParseError

import networkx as nx
import numpy as np

from .. import readwrite
from ..convert import from_arrays, from_networkx
from ..exceptions import FileFormatError, InputError
from ..generators import planted_multilayer_graph
from ..graph import MultilayerGraph
from ..readwrite.files import plain_name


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
    "layers": readwrite.read_layer_files,
    "matrices": partial(readwrite.read_layer_files, matrix=True),
}
FORMATS: dict[str, Callable[..., MultilayerGraph]] = {
    "edgelist": readwrite.read_edgelist,
    **_OF_SEVERAL_FILES,
    "comune": readwrite.read_comune,
    "mpx": readwrite.read_mpx,
    "muxviz": readwrite.read_muxviz,
    "multitensor": readwrite.read_multitensor,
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


def load_network(options: Namespace) -> MultilayerGraph:
    if not options.files:
        return planted_multilayer_graph(
            90, 4, 3, model="dependent", directed=bool(options.directed), seed=1
        )
    # Windows leaves patterns to the program.
    files = [file for name in options.files for file in _matches(name)]
    name = options.format or _format_of(files)
    if len(files) > 1 and name not in _OF_SEVERAL_FILES:
        raise InputError(f"the {name} format takes one file, not {len(files)}")
    reader, keywords = FORMATS[name], dict(options.columns or {})
    for option in ("directed", "encoding", "delimiter", "decimal"):
        if getattr(options, option) is not None:
            keywords[option] = getattr(options, option)
    for keyword in keywords.keys() - inspect.signature(reader).parameters:
        option = "columns" if keyword in (options.columns or ()) else keyword
        raise InputError(f"--{option} does not apply to the {name} format")
    return reader(files if name in _OF_SEVERAL_FILES else files[0], **keywords)


def _matches(name: str) -> list[str]:
    return [name] if Path(name).exists() else glob.glob(name) or [name]  # noqa: PTH207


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
