"""Node profiles: do the nodes that resemble one end have the link to the other?

A node's profile lists its out- and in-neighbours in every layer, kept apart. Regressing each column
of the profiles X on the others with a ridge is EASE (Steck, WWW 2019). Its prediction for a pair
without an edge is proportional to S A, where S = K (K + ridge I)^-1 and K = X X'. So one
similarity S of the nodes serves all layers.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse

from ..._utils.arrays import numbered, row_products
from ..._utils.parallel import single_threaded_blas, stop_if_cancelled
from ..walks import common_neighbours
from .family import Family, Feature, LayerContext

PROFILES = "similar nodes have such links"

_N_POWER_STEPS = 4  # with two, a later protein screen confirmed 4% fewer of the top links
_HEAVY_COLUMN = 1 / 40  # of the nodes: from there, BLAS is faster than a sparse product


_Entries = Callable[[np.ndarray, np.ndarray], np.ndarray]  # those of S A at (u, v)


def profiles(context: LayerContext) -> Family:
    A = context.adjacency
    is_small = context.tensor.n_nodes <= context.constants.largest_dense_profiles
    smoothed = _exactly_smoothed if is_small else _roughly_smoothed
    directed = context.directed
    by_source = smoothed(context, A.T.tocsr() if directed else A)
    by_target = smoothed(context, A) if directed else by_source

    def features(u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        like_source = np.maximum(by_source(u, v), 0)
        like_target = np.maximum(by_target(v, u), 0)
        if directed:
            yield Feature("nodes like the source", PROFILES, like_source)
            yield Feature("nodes like the target", PROFILES, like_target)
        else:
            yield Feature(
                "nodes like an end, lower", PROFILES, np.minimum(like_source, like_target)
            )
            yield Feature(
                "nodes like an end, higher", PROFILES, np.maximum(like_source, like_target)
            )
        yield Feature("nodes like both ends", PROFILES, like_source + like_target)

    return Family(features)


def _profile_columns(context: LayerContext) -> sparse.csr_array:
    """Return X', with a row for each (layer, direction, neighbour) that two nodes share."""
    tensor = context.tensor
    layer, source, target = tensor.both_ways()
    column = tensor.pair_keys(layer, target)
    node = source
    if tensor.directed:
        is_directed = np.array(tensor.layer_is_directed)[layer]
        column = np.append(column, tensor.pair_keys(layer + tensor.n_layers, source)[is_directed])
        node = np.append(source, target[is_directed])
    keys, column = numbered(column)
    ends = column.astype(np.int32), node.astype(np.int32)  # the kernels would copy wider indices
    shape = len(keys), tensor.n_nodes
    return sparse.csr_array((np.ones(len(node), np.float32), ends), shape=shape)


def _ridge(context: LayerContext, columns: sparse.csr_array) -> float:
    n_active = max(len(np.unique(columns.indices)), 1)
    return context.constants.profile_ridge * max(columns.nnz / n_active, 1) ** 0.5


def _exactly_smoothed(context: LayerContext, transposed: sparse.csr_array) -> _Entries:
    """S from one inverse, and S A for those columns of A that have an edge."""
    similarity = context.network.shared("profiles", lambda: _exact_similarity(context))
    N = len(similarity)
    active, row = _active_rows(transposed)
    table = np.zeros((len(active) + 1, N), np.float32)
    table[:-1] = transposed[active] @ similarity
    return lambda u, v: table.take(row.take(v) * N + u)


def _active_rows(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows with an entry, and each row's place among them. The rest come last."""
    active = np.flatnonzero(np.diff(matrix.indptr))
    place = np.full(matrix.shape[0], len(active))
    place[active] = np.arange(len(active))
    return active, place


def _exact_similarity(context: LayerContext) -> np.ndarray:
    from scipy.linalg import lapack

    columns = _profile_columns(context)
    N = columns.shape[1]
    is_heavy = np.diff(columns.indptr) > _HEAVY_COLUMN * N
    light = columns[~is_heavy]
    kernel = (light.T @ light).toarray()
    heavy = columns[is_heavy]
    for first in range(0, heavy.shape[0], 4 * N):
        block = heavy[first : first + 4 * N].toarray()
        kernel += block.T @ block
    ridge = _ridge(context, columns)
    kernel[np.diag_indices(N)] += ridge
    # S = I - ridge (K + ridge I)^-1. Its diagonal would let a known edge predict itself.
    with single_threaded_blas():  # SciPy's own BLAS may only just have been loaded
        factor, _ = lapack.spotrf(kernel.T, overwrite_a=True)
        upper, _ = lapack.spotri(factor, overwrite_c=True)
    np.fill_diagonal(upper, 0)
    return np.ascontiguousarray((upper + upper.T) * np.float32(-ridge))


def _roughly_smoothed(context: LayerContext, transposed: sparse.csr_array) -> _Entries:
    """S without any N x N array, as K / ridge less a correction of low rank.

    An eigenvalue k of K becomes k / (k + ridge) in S. All but the largest are near k / ridge.
    """
    kernel, basis, correction = context.network.shared(
        "profiles", lambda: _approximate_similarity(context)
    )
    active, row = _active_rows(transposed)
    projected = ((transposed[active] @ basis) * correction).astype(np.float32)
    edges = transposed.astype(float)

    def entries(u: np.ndarray, v: np.ndarray) -> np.ndarray:
        values = np.zeros(len(u))
        has_edge = np.flatnonzero(row.take(v) < len(active))
        u = u[has_edge]
        v = v[has_edge]
        paths = common_neighbours(kernel, edges, u, v)
        values[has_edge] = paths - row_products(basis, projected, u, row.take(v))
        return values

    return entries


def _approximate_similarity(
    context: LayerContext,
) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
    """Return K / ridge, the leading eigenvectors of K, and what S lacks along each."""
    columns = _profile_columns(context)
    ridge = _ridge(context, columns)

    # A column of n nodes makes n * n entries of K, so the few largest are left out.
    sizes = np.diff(columns.indptr).astype(float)
    order = np.argsort(sizes, kind="stable")
    affordable = (
        np.cumsum(sizes[order] ** 2) <= context.constants.profile_pairs_per_entry * columns.nnz
    )
    columns = columns[np.sort(order[affordable])]
    by_node = columns.T.tocsr()

    def eigenvectors() -> np.ndarray:
        """Randomised subspace iteration (Halko, Martinsson and Tropp, SIAM Rev. 53, 2011)."""
        rng = np.random.default_rng(context.network.seed)
        basis = rng.random((by_node.shape[0], context.constants.profile_rank), np.float32) - 0.5
        for _ in range(_N_POWER_STEPS):
            stop_if_cancelled()
            basis = _orthonormal(by_node @ (columns @ basis))
        return basis

    basis = context.network.remembered("profiles", eigenvectors)
    eigenvalues = np.square(columns @ basis).sum(axis=0)
    # The approximation holds only if the eigenvalues that are left out lie well below the ridge.
    if len(eigenvalues) == context.constants.profile_rank:
        ridge = max(ridge, context.constants.profile_margin * float(eigenvalues.min()))
    correction = eigenvalues / ridge - eigenvalues / (eigenvalues + ridge)
    kernel = by_node @ columns
    kernel.data = np.divide(kernel.data, ridge, dtype=float)  # astype would sort every row
    return kernel, basis, correction


def _orthonormal(vectors: np.ndarray) -> np.ndarray:
    """Return the left singular vectors, by the small Gram matrix: an SVD is much slower."""
    values, rotation = np.linalg.eigh((vectors.T @ vectors).astype(float))
    is_kept = values > 1e-6 * values.max(initial=0)
    return vectors @ (rotation[:, is_kept] / np.sqrt(values[is_kept])).astype(np.float32)
