"""What every writer shares: its checks, and writes that cannot leave half a file."""

import codecs
import io
import math
import os
import shutil
import uuid
from collections.abc import Hashable, Iterable, Mapping, Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import networkx as nx

from .._data.weights import edge_weights
from ..exceptions import InputError
from ..graph import MultilayerGraph, Network
from .files import COMPRESSORS, File, plain_name
from .values import is_plain_int

_OTHER_SUFFIXES = [
    ".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".pq", ".dta", ".rds", ".rda", ".rdata", ".zip",
    ".mpx", ".npy", ".npz", ".mat", ".graphml", ".gml", ".gexf", ".net", ".paj", ".dl", ".sif",
    ".json",
]  # fmt: skip


def require_no_holes(M: Network, container: str, alternative: str) -> None:
    if isinstance(M, MultilayerGraph) and M.unobserved:
        raise InputError(
            f"the network has unobserved pairs, which would become non-edges in {container}. To "
            f"accept that, set M.unobserved = None first; nxm.{alternative} keeps them"
        )


def observed(M: Network) -> MultilayerGraph:
    """Return the network without the edges that lie in its holes, which are no observations."""
    network = MultilayerGraph(M)
    network._layers = network._observed_layers()
    return network


def require_writable(network: MultilayerGraph) -> None:
    require_one_kind(network.nodes, "node")
    require_one_kind(network.layers, "layer")
    for name, G in network.layers.items():
        if not edge_weights(G.edges(data=True), "weight", name, may_lack=True).all():
            raise InputError(f"layer {name!r} has an edge of weight 0, which a file reads as none")
        if G.is_multigraph() and nx.DiGraph(G).size() < G.to_directed(as_view=True).size():
            raise InputError(
                f"layer {name!r} has parallel edges, which would read back as one; "
                "merge them into weights first"
            )


def attribute_kinds(records: Iterable[Mapping[Any, Any]]) -> dict[str, type]:
    """Return float or str for each attribute. Refuse one that is neither throughout."""
    kinds: dict[str, type] = {}
    for record in records:
        for name, value in record.items():
            if value is None:
                continue
            kind: type = str if isinstance(value, str) else float
            is_number = isinstance(value, Real) and math.isfinite(value)
            usable = isinstance(name, str) and (kind is str or is_number or name == "weight")
            if not usable or kinds.setdefault(name, kind) is not kind:
                raise InputError(
                    f"the attribute {name!r} has the value {value!r}, but a file holds only "
                    "attributes that are all text or all finite numbers; pass attributes=False"
                )
    return kinds


def number_text(value: Any) -> str:
    return str(int(value)) if isinstance(value, Integral) else repr(float(value))


def require_one_kind(labels: Iterable[Hashable], what: str) -> None:
    """Refuse labels that would not read back as they are: only all ints or all strings do."""
    example: dict[bool, Hashable] = {}
    for label in labels:
        is_int = isinstance(label, Integral) and is_plain_int(str(label))
        if not is_int and not isinstance(label, str):
            raise InputError(f"the {what} {label!r} cannot be written: it is no int or string")
        example[is_int] = label
    if len(example) > 1:
        raise InputError(
            f"{what} labels must be all ints or all strings to be written, but there are "
            f"{example[True]!r} and {example[False]!r}"
        )


def require_suffix(path: str | os.PathLike[str], suffixes: Sequence[str]) -> None:
    suffix = plain_name(Path(path)).suffix.lower()
    if suffix in _OTHER_SUFFIXES and suffix not in suffixes:
        raise InputError(f"{path} would pass for another format; give it the suffix {suffixes[0]}")


def write_text(file: File, text: str, suffixes: Sequence[str], *, marked: bool = False) -> None:
    """Write UTF-8, `marked` as such if it is not ASCII, or what an open file is set to."""
    if isinstance(file, str | os.PathLike):
        require_suffix(file, suffixes)
    encoding = getattr(file, "encoding", None) or "utf-8"
    if marked and not text.isascii() and codecs.lookup(encoding).name == "utf-8":
        text = "\ufeff" + text
    if isinstance(file, str | os.PathLike):
        compressor = COMPRESSORS.get(Path(file).suffix.lower())
        return replace_file(
            file, compressor.compress(text.encode()) if compressor else text.encode()
        )
    is_binary = isinstance(file, io.IOBase) and not isinstance(file, io.TextIOBase)
    try:
        file.write(text.encode() if is_binary or "b" in getattr(file, "mode", "") else text)
    except UnicodeEncodeError as error:
        letter = error.object[error.start]
        raise InputError(f"{encoding} has no {letter!r}; open the file as utf-8") from None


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
