"""Least squares over node pairs, and the statistics of double semi-partialling.

Each term is regressed on the other terms. Its residual is relabelled, and takes its place in the
regression (Dekker, Krackhardt and Snijders, Psychometrika 72, 2007). A residual is a sum of the
terms, so one table of inner products for each relabelling serves all of them.
"""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from ..._utils.arrays import divided
from ..._utils.display import in_words
from ...exceptions import InputError
from .dyads import Dyads

_ROUNDING = 1e-10  # of a sum of squares


@dataclass(frozen=True)
class LeastSquares:
    """The fit, from inner products alone. All variables are scaled to the length 1."""

    dyads: Dyads
    order: np.ndarray  # of the variables: the response, and then the terms
    norms: np.ndarray
    gram: np.ndarray
    inverse: np.ndarray  # of the terms' Gram matrix. Column i makes term i's residual

    @classmethod
    def of(
        cls, dyads: Dyads, order: np.ndarray, names: list[Hashable], response: Hashable
    ) -> "LeastSquares":
        products = dyads.products(np.arange(dyads.n_nodes))[np.ix_(order, order)]
        norms = np.sqrt(products.diagonal())
        if not norms[1]:
            raise InputError("no pair is observed in all terms, with a value of each attribute")
        gram = divided(products, np.outer(norms, norms))
        if not norms[0] or gram[0, 1] ** 2 > 1 - _ROUNDING:
            raise InputError(f"layer {response!r} is the same on all pairs: nothing to explain")
        _require_independent(gram[1:, 1:], names)
        return cls(dyads, order, norms, gram, np.linalg.inv(gram[1:, 1:]))

    @property
    def beta(self) -> np.ndarray:
        return np.linalg.solve(self.gram[1:, 1:], self.gram[1:, 0])

    @property
    def coefficients(self) -> np.ndarray:
        return self.beta * self.norms[0] / self.norms[1:]

    @property
    def unexplained(self) -> float:
        return max(float(1 - self.beta @ self.gram[1:, 0]), 0.0)

    @property
    def r_squared(self) -> float:
        return float(np.clip(1 - self.unexplained / (1 - self.gram[0, 1] ** 2), 0, 1))

    def statistics_of_data(self) -> np.ndarray:
        return np.abs(self.beta) / np.sqrt(self.inverse.diagonal())

    def statistics(self, label: np.ndarray) -> np.ndarray:
        """Refit each term as its relabelled residual. The result rises with the size of its t.

        It is the partial correlation with the response, times a length that stays the same.
        """
        inverse = self.inverse
        diagonal = inverse.diagonal()
        # Column i: the products of all variables with the relabelled residual of term i.
        products = self._scaled(self.dyads.products(label))[:, 1:] @ inverse
        squares = diagonal
        if len(self.dyads.hidden):
            lost = self._scaled(self.dyads.moments_at_hidden(label))[1:, 1:]
            squares = squares - np.einsum("ki,ki->i", inverse, lost @ inverse)

        # Partial out the other terms: project on all, and then put term i's own part back.
        solved = inverse @ products[1:]
        own = solved.diagonal()
        with_response = products[0] - self.gram[0, 1:] @ solved
        with_response += own * (inverse @ self.gram[1:, 0]) / diagonal
        squares = squares - np.einsum("ki,ki->i", products[1:], solved) + own**2 / diagonal
        is_left = squares > _ROUNDING * diagonal
        return divided(np.abs(with_response), np.sqrt(squares * is_left))

    def _scaled(self, products: np.ndarray) -> np.ndarray:
        return products[np.ix_(self.order, self.order)] / np.outer(self.norms, self.norms)


def _require_independent(gram: np.ndarray, names: list[Hashable]) -> None:
    for term in np.flatnonzero(gram.diagonal() == 0):
        raise InputError(f"the term {names[term]!r} is 0 on all observed pairs; leave it out")
    values, vectors = np.linalg.eigh(gram)
    if values[0] < _ROUNDING:
        involved = [repr(names[k]) for k in np.flatnonzero(np.abs(vectors[:, 0]) > 1e-4)]
        raise InputError(
            f"the terms {in_words(involved)} follow from each other, so their coefficients "
            "cannot be told apart; leave one out"
        )
