"""A saved model's file: a JSON header and plain arrays in one .npz, without pickle.

Link models and weight models share it, with the way that it holds a network, the recipe of the
features and a learner.
"""

import io
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from datetime import date, datetime
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from scipy import sparse

from .._data.mask import Mask
from .._data.nodes import NodeTable
from .._data.tensor import Tensor
from .._utils.lazy import lazy
from ..exceptions import FileFormatError, InputError
from ..readwrite.writing import replace_file
from .features import Constants, LayerContext, NetworkView, Recipe, retired
from .learner import Learner
from .trees import Trees
from .walks import Pruning

_ENTRIES = "layer", "source", "target", "counts"
_COLLECTIONS = {"tuple": tuple, "frozenset": frozenset}
_TIMES = {"datetime": datetime, "date": date}
_NUMPY_TIMES = {"datetime64": np.datetime64, "timedelta64": np.timedelta64}
_PROBE_TOLERANCE = 1e-3


class Archive:
    def __init__(
        self, header: dict[str, Any], arrays: Mapping[str, np.ndarray] | None = None
    ) -> None:
        self.header = header
        self._read = arrays or {}
        self._written: dict[str, Any] = {}
        self._numbers: dict[type, dict[int, tuple[int, Any]]] = {}
        self._masks: dict[int, Mask] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._read

    def put(self, folder: str, /, **arrays: np.ndarray) -> None:
        self._written |= {f"{folder}/{name}": values for name, values in arrays.items()}

    def number_of(self, thing: Any) -> int:
        """Number the objects of each type in the order met, so that each is stored once."""
        known = self._numbers.setdefault(type(thing), {})
        return known.setdefault(id(thing), (len(known), thing))[0]

    def put_mask(self, mask: Mask) -> int:
        if not mask:
            mask = self.__dict__.setdefault("_empty_mask", mask)
        number = self.number_of(mask)
        parts = {
            "class": mask.node_class,
            "blocks": np.array(mask.blocks.nonzero()),
            "pairs": mask.pairs,
        }
        self.put(f"mask {number}", **parts)
        return number

    def put_entries(self, tensor: Tensor) -> None:
        self.header |= {
            "nodes": list(map(encoded, tensor.nodes.labels)),
            "attributes": [
                [encoded(name), list(map(encoded, values))]
                for name, values in tensor.nodes.attributes.items()
            ],
            "layers": list(map(encoded, tensor.layers)),
            "layer_is_directed": list(map(bool, tensor.layer_is_directed)),
        }
        self.put("entries", **{name: getattr(tensor, name) for name in _ENTRIES})

    def write(self, path: str | os.PathLike[str]) -> None:
        content = io.BytesIO()
        header = np.frombuffer(json.dumps(self.header).encode(), np.uint8)
        np.savez_compressed(content, header=header, **self._written)
        replace_file(path, content.getvalue())

    def numbers(
        self, name: str, shape: tuple[int, ...] | None = None, *, may_be_infinite: bool = False
    ) -> np.ndarray:
        """Return a stored array, which must hold no NaN and have this shape."""
        values = self._read[name]
        require(values.dtype.kind in "iuf" and shape in (None, values.shape))
        require(not np.isnan(values).any() if may_be_infinite else bool(np.isfinite(values).all()))
        return values

    def mask(self, number: int) -> Mask:
        if number not in self._masks:
            N = self._network.n_nodes
            node_class = self.numbers(f"mask {number}/class", (N,))
            blocks = self.numbers(f"mask {number}/blocks")
            pairs = self.numbers(f"mask {number}/pairs")
            require_below(N + 3, node_class, blocks)
            require_below(N**2, pairs)
            require(pairs.ndim == 1 and bool((pairs[1:] > pairs[:-1]).all()))
            n_classes = (
                int(max(node_class.max(initial=0), blocks.max(initial=0), 2 if blocks.size else 0))
                + 1
            )
            hidden = sparse.csr_array(
                (np.ones(blocks.shape[1]), tuple(blocks)), (n_classes, n_classes)
            )
            self._masks[number] = Mask(node_class, hidden, pairs)
        return self._masks[number]

    def tensor(self, masks: Sequence[int]) -> Tensor:
        require(len(masks) == self._network.n_layers)
        return replace(self._network, masks=tuple(map(self.mask, masks)))

    @lazy
    def _network(self) -> Tensor:
        header = self.header
        attributes = {
            decoded(name): list(map(decoded, values)) for name, values in header["attributes"]
        }
        nodes = NodeTable(tuple(map(decoded, header["nodes"])), attributes)
        layers = tuple(map(decoded, header["layers"]))
        shape = (len(self._read["entries/counts"]),)
        layer, source, target, counts = (
            self.numbers(f"entries/{name}", shape) for name in _ENTRIES
        )
        require_below(len(nodes), source, target)
        require_below(len(layers), layer)
        require(all(len(values) == len(nodes) for values in attributes.values()))
        require(len(header["layer_is_directed"]) == len(layers) and bool((counts > 0).all()))
        is_later = np.diff(source.astype(np.int64) * len(nodes) + target) > 0
        require(bool(((np.diff(layer) > 0) | ((np.diff(layer) == 0) & is_later)).all()))
        return Tensor(
            nodes, layers, tuple(header["layer_is_directed"]), (), layer, source, target, counts
        )


@contextmanager
def reading(path: str | os.PathLike[str], format: str, latest_version: int) -> Iterator[Archive]:
    """Open an archive, and turn whatever its damage raises into one clear error."""

    def refuse_constant(name: str) -> NoReturn:
        raise ValueError(name)

    content = io.BytesIO(Path(path).read_bytes())
    kind = format.partition(" ")[2]
    try:
        arrays = np.load(content, allow_pickle=False)
        header = json.loads(arrays["header"].tobytes())
        require(header["format"] == format and header["version"] >= 1)
        if header["version"] > latest_version:
            raise FileFormatError(
                f"{path}: this {kind} has the format {header['version']}, and this version of "
                f"nx_multilayer_recon reads up to {latest_version}; upgrade it"
            )
        # Labels may be any float, but no setting may be NaN.
        settings = {
            key: value for key, value in header.items() if key not in ("nodes", "attributes")
        }
        json.loads(json.dumps(settings), parse_constant=refuse_constant)
        yield Archive(header, arrays)
    except FileFormatError:
        raise
    except Exception:  # on damage, NumPy and zipfile let any kind of error through
        raise FileFormatError(f"{path}: this is no {kind}, or it is damaged") from None


def put_context(archive: Archive, context: LayerContext) -> dict[str, Any]:
    """Store a layer's recipe. Layers that share a view of the network share it in the file too."""
    network = context.network
    views = archive.header.setdefault("views", [])
    number = archive.number_of(network)
    if number == len(views):
        views.append(
            {
                "seed": network.seed,
                "masks": list(map(archive.put_mask, network.weighted.masks)),
                "fitted": list(network.fitted),
            }
        )
        archive.put(f"view {number}", **network.fitted)
    return {"view": number, "layer": context.layer, "recipe": asdict(context.recipe)}


def read_views(archive: Archive) -> list[NetworkView]:
    views = []
    for number, stated in enumerate(archive.header["views"]):
        tensor = archive.tensor(stated["masks"])
        fitted = {name: archive.numbers(f"view {number}/{name}") for name in stated["fitted"]}
        views.append(NetworkView(tensor, stated["seed"], fitted))
    return views


def read_context(views: Sequence[NetworkView], stated: dict[str, Any]) -> LayerContext:
    def with_tuples(values: dict[str, Any]) -> dict[str, Any]:
        return {
            key: tuple(value) if isinstance(value, list) else value for key, value in values.items()
        }

    constants = with_tuples(stated["recipe"]["constants"])
    for name in retired.SETTINGS:
        constants.pop(name, None)
    constants["pruning"] = Pruning(**constants["pruning"])
    recipe = replace(Recipe(**with_tuples(stated["recipe"])), constants=Constants(**constants))
    network = views[stated["view"]]
    require_below(network.weighted.n_layers, np.array([stated["layer"], *recipe.closest]))
    return LayerContext(network, stated["layer"], recipe)


def put_learner(archive: Archive, folder: str, learner: Learner) -> None:
    """Store all of a learner but its intercept, for which each kind of file has its own place."""
    archive.put(folder, highest=learner.highest, typical=learner.typical, slopes=learner.slopes)
    if learner.unit is not None:
        archive.put(folder, unit=learner.unit)
    if learner.lowest is not None:
        archive.put(folder, lowest=learner.lowest)
    feature, threshold, value = learner.trees
    archive.put(f"{folder}/trees", feature=feature, threshold=threshold, value=value)


def read_learner(archive: Archive, folder: str, n_features: int, intercept: float) -> Learner:
    shape = (n_features,)
    unit = lowest = None
    if f"{folder}/unit" in archive:
        unit = archive.numbers(f"{folder}/unit", shape).astype(np.float32)
        require(bool((unit > 0).all()))
    else:
        lowest = archive.numbers(f"{folder}/lowest", shape).astype(np.float32)
    return Learner(
        unit,
        lowest,
        archive.numbers(f"{folder}/highest", shape, may_be_infinite=True).astype(np.float32),
        archive.numbers(f"{folder}/typical", shape),
        archive.numbers(f"{folder}/slopes", shape).astype(float),
        _read_trees(archive, f"{folder}/trees", n_features),
        float(intercept),
    )


def _read_trees(archive: Archive, folder: str, n_features: int) -> Trees:
    feature = archive.numbers(f"{folder}/feature")
    n_trees, n_inner = feature.shape
    require_below(n_features, feature)
    require(not n_inner & (n_inner + 1))  # a full binary tree
    threshold = archive.numbers(f"{folder}/threshold", (n_trees, n_inner), may_be_infinite=True)
    value = archive.numbers(f"{folder}/value", (n_trees, 2 * n_inner + 1))
    return feature.astype(np.uint32), threshold.astype(np.float32), value.astype(float)


def require_same_probes(
    path: str | os.PathLike[str], stored: np.ndarray, found: np.ndarray
) -> None:
    """Another processor may round a feature across a tree's threshold, so one pair may differ."""
    errors = np.sort(np.abs(found - stored) / np.maximum(np.abs(stored), 1e-3))
    if len(errors) and not (errors[-2:][0] <= _PROBE_TOLERANCE and errors[-1] <= 0.2):
        raise FileFormatError(
            f"{path}: the model no longer gives the values that it gave when it was saved. The "
            "file is damaged, or this version of nx_multilayer_recon computes a feature differently"
        )


def require(holds: bool) -> None:
    if not holds:
        raise ValueError


def require_below(limit: int, *indices: np.ndarray) -> None:
    """The kernels trust their indices."""
    require(all(x.dtype.kind in "iu" and ((x >= 0) & (x < limit)).all() for x in indices))


def encoded(label: Any) -> Any:
    """Return a label as JSON holds it, so that it comes back equal."""
    for name, time in _NUMPY_TIMES.items():
        if isinstance(label, time):
            value = np.asarray(label)
            return [name, [int(value.astype(np.int64)), np.datetime_data(value.dtype)]]
    label = label.item() if isinstance(label, np.generic) else label
    if isinstance(label, str | int | float | None):
        return label
    for name, collection in _COLLECTIONS.items():
        if isinstance(label, collection):
            return [name, list(map(encoded, label))]  # type: ignore[call-overload]
    for name, plain_time in _TIMES.items():
        if isinstance(label, plain_time):
            return [name, label.isoformat()]
    raise InputError(
        f"a saved model cannot hold the label or value {label!r:.60}, a {type(label).__name__}: "
        "relabel it as text, a number, a date or a tuple of those"
    )


def decoded(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    kind, content = value
    if kind in _NUMPY_TIMES:
        count, unit = content
        return _NUMPY_TIMES[kind](count, tuple(unit))
    if kind in _TIMES:
        return _TIMES[kind].fromisoformat(content)
    return _COLLECTIONS[kind](map(decoded, content))
