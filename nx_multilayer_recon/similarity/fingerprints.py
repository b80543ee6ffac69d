"""SimHash: a layer's centralities, compressed to a string of bits."""

import hashlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

import numpy as np

from .._data.conversion import to_tensor
from .._utils.checks import whole_number
from .._utils.seeds import Seed, steady_seed
from ..exceptions import InputError, TooLargeError
from .features import ROBUST, Feature, node_features

_MOST_BITS = 1 << 20
_ROUNDING = 1e-9  # a sum this near 0 counts as 0, or the order of the nodes would decide its sign
_CHUNK = 1 << 19


@dataclass(frozen=True, repr=False)
class Fingerprint:
    """The SimHash of one graph. It can be stored, and compared with one made elsewhere.

    Attributes
    ----------
    digest : bytes
        The packed bits. It is empty for a graph without edges, which has no fingerprint.
    n_bits, seed : int
        Only fingerprints that agree in these can be compared.
    feature : str or None
        What was hashed, which must agree too. Fingerprints stored by 0.1.0 do not record it.
    """

    digest: bytes
    n_bits: int
    seed: int
    feature: str | None = field(default=None, compare=False)

    @property
    def bits(self) -> np.ndarray:
        """The bits as booleans."""
        return np.unpackbits(np.frombuffer(self.digest, np.uint8))[: self.n_bits].astype(bool)

    def similarity(self, other: "Fingerprint") -> float:
        """Return the share of bits that agree, or NaN if either graph had no edges.

        Parameters
        ----------
        other : Fingerprint
            One that was made with the same feature, number of bits and seed.
        """
        if (self.n_bits, self.seed) != (other.n_bits, other.seed):
            raise InputError("fingerprints compare only if they have the same n_bits and seed")
        features = {self.feature, other.feature}
        if len(features) > 1 and (None not in features or ROBUST in features):
            raise InputError(
                f"these fingerprints hash different features, {self.feature!r} and "
                f"{other.feature!r}; make both with the same feature="
            )
        return float(np.mean(self.bits == other.bits)) if self.digest and other.digest else np.nan

    def __repr__(self) -> str:
        return f"<Fingerprint of {self.n_bits} bits: {self.digest[:8].hex() or 'none'}>"


def simhash(
    G: Any,
    *,
    feature: Feature = "eigenvector",
    n_bits: int = 4096,
    weight: Hashable = None,
    seed: Seed = None,
) -> Fingerprint:
    """Return the SimHash fingerprint of a graph.

    Parameters
    ----------
    G : NetworkX graph, igraph graph or adjacency matrix
        One layer.
    feature : {"eigenvector", "robust", "degree", "pagerank", "betweenness"} or callable
        What is hashed. "eigenvector" is the paper's. "robust" is that of `layer_similarity`: one
        clique cannot capture it, and it sees direction. A callable takes the graph and returns
        a number for each node.
    n_bits : int
        The length of the fingerprint.
    weight : str, optional
        The edge attribute that holds weights. By default each edge counts 1.
    seed : int, optional
        Chooses the nodes' random vectors, together with their labels. No seed means 0.

    Returns
    -------
    Fingerprint
        It can be stored, and compared with one made elsewhere.

    See Also
    --------
    simhash_similarity : Compares two graphs in one call.
    layer_similarity : Compares all layers of a network.

    Notes
    -----
    Node i has a random vector h_i of signs. With c the feature, bit k is
    ``sum_i c_i h_ik >= 0``.

    References
    ----------
    Kuang and Scoglio, "Layer reconstruction and missing link prediction of a multilayer network
    with maximum a posteriori estimation", Phys. Rev. E 104, 024301 (2021).

    Examples
    --------
    >>> nxm.simhash(nx.cycle_graph("abcd")) == nxm.simhash(nx.cycle_graph("dcba"))
    True
    """
    n_bits = checked_n_bits(n_bits)
    root = steady_seed(seed)
    tensor = to_tensor([G], weight)
    features = node_features([G], tensor, feature)
    bits = _hashed(features, tensor.nodes.labels, n_bits, root)[0]
    name = feature if isinstance(feature, str) else _name_of(feature)
    return Fingerprint(np.packbits(bits).tobytes() if features.any() else b"", n_bits, root, name)


def simhash_similarity(
    G: Any,
    H: Any,
    *,
    feature: Feature = "eigenvector",
    n_bits: int | None = 4096,
    weight: Hashable = None,
    seed: Seed = None,
) -> float:
    """Return the share of bits on which the fingerprints of two graphs agree.

    It estimates 1 - angle / pi between their feature vectors, and ``n_bits=None`` gives that value
    itself. It is NaN if either graph has no edges.

    Unrelated graphs can score 0.9, so judge it beside `LayerSimilarity.chance`.

    Parameters
    ----------
    G : NetworkX graph, igraph graph or adjacency matrix
        One layer.
    H : NetworkX graph, igraph graph or adjacency matrix
        The other.
    feature : {"eigenvector", "robust", "degree", "pagerank", "betweenness"} or callable
        The number per node that is hashed. A callable takes a graph and returns a dict.
    n_bits : int or None
        The length of the fingerprints. None gives the value that they estimate.
    weight : str, optional
        The edge attribute that holds weights. By default each edge counts 1.
    seed : int, optional
        Chooses the nodes' random vectors, together with their labels. No seed means 0.

    Returns
    -------
    float
        From about 0.5 to 1, or NaN if either graph has no edges.

    See Also
    --------
    simhash : A fingerprint to keep.
    layer_similarity : Compares all layers of a network.

    References
    ----------
    Kuang and Scoglio, "Layer reconstruction and missing link prediction of a multilayer network
    with maximum a posteriori estimation", Phys. Rev. E 104, 024301 (2021).

    Examples
    --------
    >>> round(nxm.simhash_similarity(nx.Graph(["ab"]), nx.Graph(["bc"]), n_bits=None), 3)
    0.667
    """
    tensor = to_tensor([G, H], weight)
    features = node_features([G, H], tensor, feature)
    return float(simhash_matrix(features, tensor.nodes.labels, n_bits, steady_seed(seed))[0, 1])


def simhash_matrix(
    features: np.ndarray, nodes: Sequence[Hashable], n_bits: int | None, seed: int
) -> np.ndarray:
    """Return the similarity of each two rows of unit length."""
    if n_bits is None:
        # arccos of the cosine would lose half of the digits at small angles
        chords = np.array([np.linalg.norm(features - row, axis=1) for row in features])
        similarity = 1 - 2 * np.arcsin(np.minimum(chords / 2, 1)) / np.pi
    else:
        signs = np.where(_hashed(features, nodes, checked_n_bits(n_bits), seed), 1.0, -1.0)
        similarity = (1 + signs @ signs.T / n_bits) / 2
    defined = features.any(axis=1)
    return np.where(np.outer(defined, defined), similarity, np.nan)


def checked_n_bits(n_bits: object) -> int:
    n = whole_number("n_bits", n_bits)
    if n > _MOST_BITS:
        raise TooLargeError(f"n_bits={n} is above the limit of {_MOST_BITS}; None is exact")
    return n


def _hashed(features: np.ndarray, nodes: Sequence[Hashable], n_bits: int, seed: int) -> np.ndarray:
    sums = np.zeros((len(features), n_bits))
    used = np.flatnonzero(features.any(axis=0))
    step = max(1, _CHUNK // n_bits)
    for first in range(0, len(used), step):
        chunk = used[first : first + step]
        receives, position = np.divmod(chunk, len(nodes))
        keys = (
            f"{seed}{'<' if is_receiver else ':'}{_canonical(nodes[i])}".encode()
            for is_receiver, i in zip(receives.tolist(), position.tolist(), strict=True)
        )
        digests = b"".join(hashlib.shake_128(key).digest(-(-n_bits // 8)) for key in keys)
        packed = np.frombuffer(digests, np.uint8).reshape(len(chunk), -1)
        sums += features[:, chunk] @ np.unpackbits(packed, axis=1, count=n_bits)
    return 2 * sums - features.sum(axis=1, keepdims=True) >= -_ROUNDING  # from 0/1 to signs


def _name_of(function: Any) -> str:
    named = getattr(function, "func", function)  # of a partial
    return f"{getattr(named, '__qualname__', type(named).__name__)}()"


def _canonical(label: Any) -> str:
    """Return the same text for labels that are equal, such as 1, 1.0 and ``np.int64(1)``."""
    if isinstance(label, str):
        return str.__repr__(label)
    if isinstance(label, Integral) or (isinstance(label, Real) and float(label).is_integer()):
        return str(int(label))  # type: ignore[call-overload]
    if isinstance(label, Real):
        return repr(float(label))
    if isinstance(label, tuple):
        return f"({','.join(map(_canonical, label))})"
    if isinstance(label, frozenset):
        return f"{{{','.join(sorted(map(_canonical, label)))}}}"
    return repr(label)
