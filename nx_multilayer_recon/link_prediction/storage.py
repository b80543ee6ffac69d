"""A link model as one file of plain arrays. docs/formats.md describes it."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import fields
from datetime import date, datetime
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from .._data.mask import Mask
from .._data.nodes import NodeTable
from .._data.pairs import LayerPairs
from .._data.tensor import Tensor
from ..exceptions import FileFormatError, InputError
from ..readwrite.writing import replace_file
from .calibration import Curve
from .candidates import Candidates
from .features.families import Features
from .features.family import Setting
from .gaps import NON_EDGE, Kinds
from .learner import Learner
from .model import Calibrated, LinkModel
from .trees import Trees

_FORMAT, _VERSION = "nx_multilayer_recon link model", 1
_ENTRIES = "layer", "source", "target", "counts"
_SETTING = "layer", "closest", "has_weights", "seed"
_LEARNER = "unit", "highest", "typical", "slopes"
# What a damaged file makes zipfile, zlib, json, NumPy and SciPy raise.
_DAMAGE = (
    ValueError, KeyError, IndexError, TypeError, AttributeError, EOFError, MemoryError,
    RuntimeError, OverflowError, zipfile.BadZipFile, zlib.error,
)  # fmt: skip


def save_link_model(model: LinkModel, path: str | os.PathLike[str]) -> None:
    candidates, setting = model._candidates, model._features.setting
    tensor = setting.weighted
    masks = [*tensor.masks, candidates.unknown, candidates.impossible, candidates.absent]
    stored = list({id(mask): mask for mask in masks}.values())
    header = {
        "format": _FORMAT,
        "version": _VERSION,
        "nodes": list(map(_encoded, tensor.nodes.labels)),
        "attributes": [
            [_encoded(name), list(map(_encoded, values))]
            for name, values in tensor.nodes.attributes.items()
        ],
        "layers": list(map(_encoded, tensor.layers)),
        "layer_is_directed": list(map(bool, tensor.layer_is_directed)),
        "masks": list(map(stored.index, masks)),
        "setting": {name: getattr(setting, name) for name in _SETTING},
        "missing_share": model.missing_share,
        "missing_share_bound": model.missing_share_bound,
        "importance": model.features,
        "features": [feature.name for feature in model._features.listed()],
        "factors": list(model._features.factors),
        "kinds": list(model._by_kind),
    }
    arrays = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
    arrays |= {f"entries/{name}": getattr(tensor, name) for name in _ENTRIES}
    arrays |= {f"factors/{name}": values for name, values in model._features.factors.items()}
    for number, mask in enumerate(stored):
        blocks = np.array(mask.blocks.nonzero())
        parts = {"class": mask.node_class, "blocks": blocks, "pairs": mask.pairs}
        arrays |= {f"mask {number}/{name}": values for name, values in parts.items()}
    for kind, (learner, curve) in ((kind, vars(c).values()) for kind, c in model._by_kind.items()):
        arrays |= {f"{kind}/{name}": getattr(learner, name) for name in _LEARNER}
        arrays |= {f"{kind}/trees/{name}": values for name, values in vars(learner.trees).items()}
        arrays |= {f"{kind}/curve/{name}": values for name, values in vars(curve).items()}
    content = io.BytesIO()
    np.savez_compressed(content, **arrays)  # type: ignore[arg-type]
    replace_file(path, content.getvalue())


def load_link_model(path: str | os.PathLike[str]) -> LinkModel:
    """Read a model that `LinkModel.save` wrote. It needs no network, and runs no stored code.

    Parameters
    ----------
    path : path
        The file that `LinkModel.save` wrote.

    Returns
    -------
    LinkModel
        It gives the same probabilities as the one that was saved.

    Raises
    ------
    FileFormatError
        If the file is no link model, is damaged, or comes from a later version.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     nxm.fit_link_model([nx.path_graph(4), nx.cycle_graph(4)], 0).save(f"{folder}/work.npz")
    ...     nxm.load_link_model(f"{folder}/work.npz").top(1)[0][:2]
    (0, 3)
    """
    content = io.BytesIO(Path(path).read_bytes())
    try:
        arrays = np.load(content, allow_pickle=False)
        header = json.loads(arrays["header"].tobytes())
        _require(header["format"] == _FORMAT)
        if header["version"] <= _VERSION:
            return _model(header, arrays)
    except (*_DAMAGE, OSError):
        raise FileFormatError(f"{path}: this is no link model, or it is damaged") from None
    raise FileFormatError(
        f"{path}: this link model has the format {header['version']}, and this version of "
        f"nx_multilayer_recon reads up to {_VERSION}; upgrade it"
    )


def _model(header: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> LinkModel:
    attributes = {_decoded(name): list(map(_decoded, x)) for name, x in header["attributes"]}
    nodes = NodeTable(tuple(map(_decoded, header["nodes"])), attributes)
    layers, N = tuple(map(_decoded, header["layers"])), len(nodes)
    stored = {number: _mask(arrays, f"mask {number}", N) for number in set(header["masks"])}
    *masks, unknown, impossible, absent = map(stored.__getitem__, header["masks"])
    entries: Any = {name: arrays[f"entries/{name}"] for name in _ENTRIES}
    _require(len({len(x) for x in entries.values()}) == 1 and len(masks) == len(layers))
    _require_below(N, entries["source"], entries["target"])
    _require_below(len(layers), entries["layer"])
    tensor = Tensor(nodes, layers, tuple(header["layer_is_directed"]), tuple(masks), **entries)
    setting = Setting(tensor, **header["setting"])
    candidates = Candidates(LayerPairs(tensor, setting.layer), unknown, impossible, absent)

    factors = {name: arrays[f"factors/{name}"] for name in header["factors"]}
    _require(all(values.shape[:2] == (2, N) for values in factors.values()))
    features = Features(setting, factors, learns=bool(header["importance"]))
    _require([feature.name for feature in features.listed()] == header["features"])
    by_kind = {kind: _calibrated(arrays, kind, len(header["features"])) for kind in header["kinds"]}
    _require(NON_EDGE in by_kind)
    return LinkModel(
        layers[setting.layer], header["missing_share"], header["missing_share_bound"],
        header["importance"], candidates, Kinds(candidates), features, by_kind,
    )  # fmt: skip


def _mask(arrays: Mapping[str, np.ndarray], name: str, n_nodes: int) -> Mask:
    node_class, blocks, pairs = (arrays[f"{name}/{part}"] for part in ("class", "blocks", "pairs"))
    _require(len(node_class) == n_nodes)
    _require_below(n_nodes + 3, node_class, blocks)
    _require_below(n_nodes**2, pairs)
    n = int(max(node_class.max(initial=0), blocks.max(initial=0), 2 * bool(blocks.size))) + 1
    return Mask(
        node_class, sparse.csr_array((np.ones(blocks.shape[1]), tuple(blocks)), (n, n)), pairs
    )


def _calibrated(arrays: Mapping[str, np.ndarray], kind: str, n_features: int) -> Calibrated:
    def read(part: type, folder: str) -> Any:
        return part(*(arrays[f"{kind}/{folder}/{each.name}"] for each in fields(part)))

    trees, linear = read(Trees, "trees"), [arrays[f"{kind}/{name}"] for name in _LEARNER]
    n_trees, n_inner = trees.feature.shape
    _require_below(n_features, trees.feature)
    _require(trees.threshold.shape == (n_trees, n_inner) and not n_inner & (n_inner + 1))
    _require(trees.value.shape == (n_trees, 2 * n_inner + 1))
    _require(all(values.shape == (n_features,) for values in linear))
    unit, highest, typical, slopes = linear
    return Calibrated(Learner(unit, highest, typical, slopes, trees), read(Curve, "curve"))


def _require(holds: bool) -> None:
    if not holds:
        raise ValueError


def _require_below(limit: int, *indices: np.ndarray) -> None:
    """The kernels trust their indices."""
    _require(all(x.dtype.kind in "iu" and ((x >= 0) & (x < limit)).all() for x in indices))


_COLLECTIONS = {"tuple": tuple, "frozenset": frozenset}
_TIMES = {"datetime": datetime, "date": date}


def _encoded(label: Any) -> Any:
    """Return a label as JSON holds it, so that it comes back equal."""
    label = label.item() if isinstance(label, np.generic) else label
    if isinstance(label, str | int | float | None):
        return label
    for name, collection in _COLLECTIONS.items():
        if isinstance(label, collection):
            return [name, list(map(_encoded, label))]  # type: ignore[call-overload]
    for name, time in _TIMES.items():
        if isinstance(label, time):
            return [name, label.isoformat()]
    raise InputError(
        f"a saved model cannot hold the label or value {label!r:.60}, a {type(label).__name__}: "
        "relabel it as text, a number, a date or a tuple of those"
    )


def _decoded(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    kind, content = value
    return (
        _TIMES[kind].fromisoformat(content)
        if kind in _TIMES
        else _COLLECTIONS[kind](map(_decoded, content))
    )
