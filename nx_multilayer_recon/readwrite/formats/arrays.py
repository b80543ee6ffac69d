"""NumPy's .npy, SciPy's .npz and MATLAB's .mat."""

import io
from collections.abc import Hashable
from typing import Any

import numpy as np
from scipy import sparse

from ..._data.layers import as_sparse, named_layers
from ..._data.unobserved import unobserved
from ..._utils.checks import listing, one_or_many
from ..._utils.display import in_words
from ...exceptions import InputError, Remedy
from ...graph import MultilayerGraph
from ..accounts import source_table
from ..builder import require_modest_claim
from ..convert import from_arrays
from ..files import TextFile, naming_damage, opened_archive
from ..values import NoAnswer, negative_weight


def read_npy(file: TextFile, *, directed: bool | None = None, unknown: Any = ()) -> MultilayerGraph:
    file.format = "npy"
    content = io.BytesIO(file.content())
    with naming_damage(file, "NumPy array of numbers"):
        array = np.lib.format.read_array(content, allow_pickle=False)
    if array.ndim not in (2, 3):
        raise file.error(None, f"the array has the shape {array.shape}, not (L, N, N) or (N, N)")
    array = array[None] if array.ndim == 2 else array
    require_modest_claim(file, array.shape[1], len(array), array.size)
    return _converted(file, array, directed, unknown)


def read_npz(file: TextFile, *, directed: bool | None = None, unknown: Any = ()) -> MultilayerGraph:
    file.format = "npz"
    with opened_archive(file, "matrix that scipy.sparse.save_npz wrote"):
        matrix = sparse.load_npz(io.BytesIO(file.content()))
    require_modest_claim(file, max(matrix.shape), 1, matrix.data.size)
    return _converted(file, [matrix], directed, unknown)


def read_mat(
    file: TextFile, *, layers: Any = None, directed: bool | None = None, unknown: Any = ()
) -> MultilayerGraph:
    """Read a cell array or struct of matrices, an N x N x L array, or a matrix for each layer."""
    from scipy.io import loadmat

    file.format = "mat"
    content = io.BytesIO(file.content())
    with naming_damage(file, "MATLAB file that SciPy reads (save it with -v7)"):
        stored = loadmat(content, spmatrix=False)
    variables = {name: value for name, value in stored.items() if not name.startswith("__")}
    found = {name: matrices for name, value in variables.items() if (matrices := _matrices(value))}
    names = list(found) if layers is None else one_or_many(layers)
    if not names or not found.keys() >= set(names):
        raise file.error(None, f"the variables that hold square matrices are [{listing(found)}]")
    first = {name: next(iter(found[name].values())) for name in names}
    if len(names) == 1 and len(found[names[0]]) > 1:
        chosen = found[names[0]]
    elif (
        all(len(found[name]) == 1 for name in names) and len({x.shape for x in first.values()}) == 1
    ):
        chosen = {name: first[name] for name in names}
    else:
        largest = max(names, key=lambda name: len(found[name]) * first[name].shape[0])
        raise file.error(
            None,
            f"which of {listing(names)} are the network? Name them, as in ",
            Remedy(layers=[largest]),
        )
    file.columns["layers"] = in_words(names)
    if others := [name for name in variables if name not in names]:
        file.notes.append(f"left out the variables {in_words(others)}")
    n_entries = sum(len(x.data) if sparse.issparse(x) else x.size for x in chosen.values())
    require_modest_claim(file, max(x.shape[0] for x in chosen.values()), len(chosen), n_entries)
    return _converted(file, chosen, directed, unknown)


def _matrices(value: Any) -> dict[Hashable, Any]:
    """Return the layers that a variable holds, or nothing if it holds anything else."""
    if not hasattr(value, "dtype") or 0 in value.shape:
        return {}
    parts: dict[Hashable, Any]
    if value.dtype.names and value.size == 1:  # a struct names its layers
        parts = {name: value[name].item() for name in value.dtype.names}
    elif value.dtype == object:
        parts = dict(enumerate(value.ravel(order="F")))
    elif value.ndim == 3:  # MATLAB has the layers last, unless only the first axis fits
        parts = dict(
            enumerate(np.moveaxis(value, 2, 0) if value.shape[0] == value.shape[1] else value)
        )
    else:
        parts = {0: value}

    def is_square(x: Any) -> bool:
        return (
            getattr(x, "ndim", 0) == 2 and x.shape[0] == x.shape[1] > 1 and x.dtype.kind in "biuf"
        )

    return parts if all(map(is_square, parts.values())) else {}


def _converted(file: TextFile, arrays: Any, directed: bool | None, unknown: Any) -> MultilayerGraph:
    """NaN, and the values that mean no answer, are unknown pairs."""
    codes = NoAnswer(unknown).numbers
    try:
        matrices = {name: as_sparse(matrix) for name, matrix in named_layers(arrays).items()}
        holes = unobserved()
        is_lopsided = False
        for name, matrix in matrices.items():
            is_unknown = np.isnan(matrix.data) | np.isin(matrix.data, codes)
            if is_unknown.any():
                pairs = set(map(tuple, np.column_stack(matrix.tocoo().coords)[is_unknown].tolist()))
                is_lopsided |= any((v, u) not in pairs for u, v in pairs)
                holes |= unobserved(sorted((u, v) for u, v in pairs if u != v), layers=[name])
                matrix.data[is_unknown] = 0
            if matrix.data.min(initial=0) < 0:
                raise InputError(*negative_weight(matrix.data.min().item()))
        network = from_arrays(
            matrices, directed=True if is_lopsided and directed is None else directed
        )
    except InputError as error:
        raise file.error(None, *error.parts) from None
    network.unobserved = holes
    for matrix, G in zip(matrices.values(), network.layers.values(), strict=True):
        file.n_rows += matrix.shape[0]
        file.weights.update(np.unique(matrix.data[matrix.data > 0]).tolist())
        reason = "as the matrix shows" if directed is None else "as asked"
        file.directions[f"{'directed' if G.is_directed() else 'undirected'}, {reason}"] = None
    network.source = source_table([file])
    return network
