"""What is fitted: a model's shape and parameters, their likelihood, random starts and draws."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from .._data.mask import per_layer
from .._data.tensor import Tensor
from .._utils.arrays import divided, numbered, row_products
from .._utils.checks import one_of, whole_number
from ..exceptions import InputError

_SMOOTHING = 1e-3  # the share of an average that is mixed in, so that no rate is exactly 0
_CHUNK = 1 << 20


@dataclass(frozen=True)
class Model:
    """K communities, and how the layers share their cores."""

    n_communities: int
    name: str = "independent"  # or "dependent" or "redundant"
    n_layer_groups: int | None = None  # of the dependent model
    diagonal: bool = False  # EM keeps zeros, so a core that starts diagonal stays so
    floor: float = 0.2  # the share of each node that the first steps spread over all communities

    @classmethod
    def checked(
        cls, n_communities: int, name: str, n_layer_groups: int | None, n_layers: int
    ) -> "Model":
        one_of("the model", name, ("independent", "dependent", "redundant"))
        if name != "dependent":
            if n_layer_groups is not None:
                raise InputError(f"n_layer_groups belongs to the dependent model, not the {name}")
            return cls(n_communities, name)
        if n_layer_groups is None:
            raise InputError("the dependent model needs n_layer_groups, its number of patterns")
        C = whole_number("n_layer_groups", n_layer_groups)
        if n_layers < C:
            raise InputError(f"n_layer_groups={C} is more than the number of layers, {n_layers}")
        return cls(n_communities, name, C)

    def __str__(self) -> str:
        return self.name + (f" (C={self.n_layer_groups})" if self.name == "dependent" else "")


def core_size(n_communities: int, directed: bool) -> int:
    """Return q, the number of free entries in a core."""
    return n_communities**2 if directed else n_communities * (n_communities + 1) // 2


@dataclass(frozen=True)
class Factors:
    """The rate of entry (l, i, j) is ``U[i] @ W[l] @ V[j]``, with ``W[l] = sum(Y[l, c] G[c])``."""

    U: np.ndarray
    V: np.ndarray
    Y: np.ndarray | None  # None stands for the identity
    G: np.ndarray

    @property
    def W(self) -> np.ndarray:
        return self.G if self.Y is None else np.einsum("lc,ckm->lkm", self.Y, self.G)

    def rates(self, layer: int, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        W = self.G[layer] if self.Y is None else np.einsum("c,ckm->km", self.Y[layer], self.G)
        rows, position = numbered(source) if len(source) < len(self.U) else (slice(None), source)
        return row_products(np.einsum("ik,km->im", self.U[rows], W), self.V, position, target)

    def rates_of_entries(self, tensor: Tensor) -> np.ndarray:
        """Return the rate of each entry. Those of one layer and source share ``U[i] @ W[l]``."""
        K = self.U.shape[1]
        keys, row = numbered(tensor.pair_keys(tensor.layer, tensor.source))
        layer, source = np.divmod(keys, max(tensor.n_nodes, 1))
        # One sparse product serves all layers: a row holds U[i] in the K columns of its layer.
        columns = K * layer[:, None] + np.arange(K)
        first = K * np.arange(len(keys) + 1)
        shape = len(keys), K * tensor.n_layers
        by_layer = sparse.csr_array((self.U[source].ravel(), columns.ravel(), first), shape=shape)
        return row_products(by_layer @ self.W.reshape(-1, K), self.V, row, tensor.target)

    def layer_rates(
        self, tensor: Tensor, layer: int, source: np.ndarray, target: np.ndarray
    ) -> np.ndarray:
        """Return `rates`, averaged over both ways in an undirected layer of a directed network."""
        rates = self.rates(layer, source, target)
        if tensor.directed and not tensor.layer_is_directed[layer]:
            return (rates + self.rates(layer, target, source)) / 2
        return rates

    def normalised(self) -> "Factors":
        """Return the same rates with columns of U and V that sum to 1.

        An entry of W is then the expected number of edges from one community to another.
        """
        out_total, in_total = self.U.sum(axis=0), self.V.sum(axis=0)
        U = self.U / np.where(out_total > 0, out_total, 1)
        V = U if self.V is self.U else self.V / np.where(in_total > 0, in_total, 1)
        return replace(self, U=U, V=V, G=self.G * np.outer(out_total, in_total))

    def smoothed(self) -> "Factors":
        """Mix each row of U and V with 0.1% of the mean row, so that no node is ruled out."""
        U, V = (
            (1 - _SMOOTHING) * rows + _SMOOTHING * rows.mean(axis=0) for rows in (self.U, self.V)
        )
        return replace(self, U=U, V=V)

    def softened(self, share: float) -> "Factors":
        """Spread a share of each node over all communities. Unlike `smoothed`, it keeps degrees."""

        def spread(rows: np.ndarray) -> np.ndarray:
            totals = rows.sum(axis=0)
            activity = rows @ divided(np.ones(1), totals * np.count_nonzero(totals))
            return (1 - share) * rows + share * np.outer(activity, totals)

        return replace(self, U=spread(self.U), V=spread(self.V))

    def community_pairs(self, source: np.ndarray, target: np.ndarray, directed: bool) -> np.ndarray:
        """Return how each pair of nodes is spread over the pairs of communities."""
        K = self.U.shape[1]
        tiny = np.sqrt(np.finfo(float).tiny)
        u, v = self.U[source] + tiny, self.V[target] + tiny
        u, v = (
            np.ascontiguousarray(rows.T) / rows.sum(axis=1) for rows in (u, v)
        )  # long rows multiply the faster
        if directed:
            return (u[:, None] * v).reshape(K * K, len(source)).T
        k, m = np.triu_indices(K)
        spread = u[k] * v[m] + u[m] * v[k]
        return (spread / spread.sum(axis=0)).T

    def expected_edges(self, direction: str = "both") -> np.ndarray:
        """Return the edges of each node that each community explains, going "out", "in" or both."""
        between = self.W.sum(axis=0)
        leaving = self.U * (between @ self.V.sum(axis=0))
        arriving = self.V * (self.U.sum(axis=0) @ between)
        return {"out": leaving, "in": arriving, "both": leaving + arriving}[direction]

    def with_unit_cores(self) -> "Factors":
        """Return a dependent fit with cores that sum to 1, so that Y's columns are comparable."""
        assert self.Y is not None
        totals = self.normalised().G.sum(axis=(1, 2))
        G = self.G / np.where(totals > 0, totals, 1)[:, None, None]
        return replace(self, Y=self.Y * totals, G=G)


def held_out_likelihood(factors: Factors, training: Tensor, held_out: Tensor) -> float:
    """Return the log-likelihood of the pairs that `held_out` observes.

    A little of the training density is mixed in, or one edge of rate 0 would decide it.
    """
    U = factors.U
    V = factors.V
    per_pair = 1 if training.directed else 0.5

    def n_observed(tensor: Tensor) -> float:
        return sum(len(U) * (len(U) - 1) - mask.size for mask in tensor.masks) * per_pair

    density = max(training.counts.sum() / max(n_observed(training), 1), np.finfo(float).tiny)
    others = V.sum(axis=0) - V
    by_layer = per_layer(lambda mask: U.T @ (others - mask.hidden_sums(V)), held_out.masks)
    total = per_pair * np.sum(factors.W * np.array(by_layer))
    rates = (1 - _SMOOTHING) * factors.rates_of_entries(held_out) + _SMOOTHING * density
    expected = (1 - _SMOOTHING) * total + _SMOOTHING * density * n_observed(held_out)
    return float(held_out.counts @ np.log(rates) - expected)


def random_start(model: Model, tensor: Tensor, seed: int) -> Factors:
    """Draw a start for the observed entries. Its rates add up to about their total."""
    rng = np.random.default_rng(seed)
    N = tensor.n_nodes
    L = tensor.n_layers
    K = model.n_communities

    def skewed(*shape: int) -> np.ndarray:  # even values would start on a plateau
        return rng.exponential(size=shape) ** 2 + 0.01

    U = V = skewed(N, K)
    Y = skewed(L, model.n_layer_groups) if model.n_layer_groups else None
    shape = (model.n_layer_groups or L, K, K)
    if model.diagonal:
        G = np.eye(K) * np.ones(shape)
    elif rng.random() < 2 / 3:  # most starts expect links within communities
        G = np.eye(K) * rng.random(shape) + 0.01 * rng.random(shape)
    else:
        G = rng.random(shape) ** 4 + 1e-3
        V = skewed(N, K) if tensor.directed else U
    if not tensor.directed:
        G = G + G.transpose(0, 2, 1)
    start = Factors(U, V, Y, G)
    expected = np.einsum("k,lkm,m->", U.sum(axis=0), start.W, V.sum(axis=0))
    ordered_total = tensor.counts.sum() * (1 if tensor.directed else 2)
    return replace(start, G=G * (ordered_total / expected))


def sample_layers(
    factors: Factors, layer_is_directed: Sequence[bool], rng: np.random.Generator
) -> Iterator[sparse.csr_array]:
    """Yield a matrix of Poisson counts for each layer, in time that follows their number."""
    factors = factors.normalised()
    for W, directed in zip(factors.W, layer_is_directed, strict=True):
        draw = _pair_by_pair if W.sum() > len(factors.U) ** 2 else _edge_by_edge
        counts = draw(factors.U, W if directed else W / 2, factors.V, rng)
        counts = counts - sparse.diags_array(counts.diagonal())
        yield sparse.csr_array(counts if directed else counts + counts.T)


def _edge_by_edge(
    U: np.ndarray, W: np.ndarray, V: np.ndarray, rng: np.random.Generator
) -> sparse.csr_array:
    """Draw how many edges join each two communities, and then the two ends of each edge."""
    N, K = U.shape
    communities = np.divmod(np.repeat(np.arange(K * K), rng.poisson(W).ravel()), K)
    ends = np.zeros((2, len(communities[0])), np.int32)
    for end, community, membership in zip(ends, communities, (U, V), strict=True):
        for k in np.unique(community):
            chosen = community == k
            end[chosen] = rng.choice(N, chosen.sum(), p=membership[:, k])
    return sparse.csr_array((np.ones(ends.shape[1]), tuple(ends)), shape=(N, N))


def _pair_by_pair(
    U: np.ndarray, W: np.ndarray, V: np.ndarray, rng: np.random.Generator
) -> sparse.csr_array:
    """With heavy weights there are more counts than pairs, and this is the cheaper way."""
    step = max(1, _CHUNK // len(V))
    rates = (U[first : first + step] @ W @ V.T for first in range(0, len(U), step))
    return sparse.vstack([sparse.csr_array(rng.poisson(part).astype(float)) for part in rates])
