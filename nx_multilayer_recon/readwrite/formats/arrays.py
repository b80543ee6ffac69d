"""NumPy's .npy and MATLAB's .mat."""

import io
from typing import Any

import numpy as np

from ..._utils.checks import listing, one_or_many
from ...exceptions import InputError
from ...graph import MultilayerGraph
from ..convert import from_arrays
from ..files import File, TextFile


def read_npy(path: File, *, directed: bool | None = None) -> MultilayerGraph:
    file = TextFile(path)
    content = io.BytesIO(file.content())
    try:
        array = np.lib.format.read_array(content, allow_pickle=False)
    except Exception:  # its header is Python source, whose damage raises any kind of error
        raise file.error(None, "this is no NumPy array of numbers") from None
    return _converted(file, array[None] if array.ndim == 2 else array, directed)


def read_mat(path: File, *, layers: Any = None, directed: bool | None = None) -> MultilayerGraph:
    """Read a cell array of matrices, an N x N x L array, or a square matrix for each layer."""
    from scipy.io import loadmat

    file = TextFile(path)
    content = io.BytesIO(file.content())
    try:
        variables = loadmat(content)
    except Exception as error:  # SciPy lets any kind of error through
        raise file.error(
            None, f"this is no MATLAB file that SciPy reads; save it with -v7 ({error})"
        ) from None
    found = {
        name: matrices
        for name, value in variables.items()
        if name[:2] != "__" and (matrices := _matrices(value))
    }
    names = list(found) if layers is None else one_or_many(layers)
    if not names or not found.keys() >= set(names):
        raise file.error(None, f"the variables that hold square matrices are [{listing(found)}]")
    if len(names) == 1 and len(found[names[0]]) > 1:
        return _converted(file, found[names[0]], directed)
    if (
        any(len(found[name]) > 1 for name in names)
        or len({found[name][0].shape for name in names}) > 1
    ):
        largest = max(names, key=lambda name: len(found[name]) * found[name][0].shape[0])
        raise file.error(
            None,
            f'which of {listing(names)} are the network? Name them, as in layers=["{largest}"]',
        )
    return _converted(file, {name: found[name][0] for name in names}, directed)


def _matrices(value: Any) -> list[Any]:
    if value.dtype == object:
        parts = list(value.ravel())
    elif value.ndim == 3:  # MATLAB has the layers last, unless only the first axis fits
        parts = list(np.moveaxis(value, 2, 0) if value.shape[0] == value.shape[1] else value)
    else:
        parts = [value]
    are_square = all(
        x.ndim == 2 and x.shape[0] == x.shape[1] > 1 and x.dtype.kind in "biuf" for x in parts
    )
    return parts if are_square else []


def _converted(file: TextFile, arrays: Any, directed: bool | None) -> MultilayerGraph:
    try:
        return from_arrays(arrays, directed=directed)
    except InputError as error:
        raise file.error(None, str(error)) from None
