"""The coefficients: least squares from inner products, and Newton's method for any family."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._utils.arrays import divided
from ..._utils.display import in_words
from ...exceptions import InputError
from .design import Design, Rows
from .families import Family

ROUNDING = 1e-10  # of a sum of squares
_MOST_PASSES = 200
_SETTLED = 1e-7  # the largest change of a linear predictor
_NO_HARM = 1e-8  # of that change


class SeparationError(InputError):
    """A coefficient of a logit or Poisson model is infinite."""


@dataclass(frozen=True)
class LeastSquares:
    """The linear fit, from inner products alone. All variables are scaled to the length 1."""

    norms: np.ndarray
    gram: np.ndarray
    inverse: np.ndarray  # of the terms' Gram matrix. Column i makes term i's residual

    @classmethod
    def of(cls, products: np.ndarray, names: list[Hashable]) -> "LeastSquares":
        """The variables are the response, the intercept and the other terms."""
        norms = np.sqrt(products.diagonal())
        if not norms[1]:
            raise InputError("no pair is observed in all terms, with a value of each attribute")
        gram = divided(products, np.outer(norms, norms))
        if not norms[0] or gram[0, 1] ** 2 > 1 - ROUNDING:
            raise InputError(f"layer {names[0]!r} is the same on all pairs: nothing to explain")
        _require_independent(gram[1:, 1:], names[1:])
        return cls(norms, gram, np.linalg.inv(gram[1:, 1:]))

    @property
    def beta(self) -> np.ndarray:
        return np.linalg.solve(self.gram[1:, 1:], self.gram[1:, 0])

    @property
    def coefficients(self) -> np.ndarray:
        return self.beta * self.norms[0] / self.norms[1:]

    @property
    def r_squared(self) -> float:
        unexplained = 1 - self.beta @ self.gram[1:, 0]
        return float(np.clip(1 - unexplained / (1 - self.gram[0, 1] ** 2), 0, 1))


def _require_independent(gram: np.ndarray, names: list[Hashable]) -> None:
    for term in np.flatnonzero(gram.diagonal() == 0):
        raise InputError(f"the term {names[term]!r} is 0 on all observed pairs; leave it out")
    values, vectors = np.linalg.eigh(gram)
    if values[0] < ROUNDING:
        involved = [repr(names[k]) for k in np.flatnonzero(np.abs(vectors[:, 0]) > 1e-4)]
        raise InputError(
            f"the terms {in_words(involved)} follow from each other, so their coefficients "
            "cannot be told apart; leave one out"
        )


@dataclass(frozen=True)
class Fit:
    """A generalised linear model at its maximum likelihood."""

    design: Design
    family: Family
    coefficients: np.ndarray
    inverse: np.ndarray  # of the information
    r_squared: float  # the share of the deviance that is explained
    n_pairs: int
    mean_square: float  # of the response
    dispersion: float  # the squared residuals over the family's variances

    @classmethod
    def of(cls, design: Design, family: Family) -> "Fit":
        products = np.zeros((len(design.variables),) * 2)
        for rows in design.rows():
            products += weighted_products(rows.values, rows.count)
        linear = LeastSquares.of(products, design.names)
        n_pairs = products[1, 1]
        mean = products[0, 1] / n_pairs
        no_effects = np.zeros(len(products) - 1)
        no_effects[0] = family.link(mean)

        if family.name == "linear":
            coefficients, r_squared = linear.coefficients, linear.r_squared
            inverse = linear.inverse / np.outer(linear.norms[1:], linear.norms[1:])
            dispersion = (1 - r_squared) * (products[0, 0] / n_pairs - mean**2)
        else:
            coefficients, best = _maximised(design, family, _first_guess(design, family, mean))
            inverse = inverted(best.information)
            r_squared = max(1 - best.deviance / _sums(design, family, no_effects).deviance, 0)
            dispersion = best.squares / best.information[0, 0]
        mean_square = products[0, 0] / n_pairs
        return cls(
            design, family, coefficients, inverse, float(r_squared), round(n_pairs), mean_square,
            dispersion,
        )  # fmt: skip

    def without(self, term: int) -> np.ndarray:
        """Return the best coefficients among those that are 0 for a term."""
        coefficients = self.coefficients.copy()
        coefficients -= self.inverse[term] * coefficients[term] / self.inverse[term, term]
        coefficients[term] = 0
        if self.family.name == "linear":
            return coefficients
        return _maximised(self.design, self.family, coefficients, fixed=term)[0]

    def biases(self) -> np.ndarray:
        """Return by how much each coefficient is too large on average, to the first order.

        This is Cox and Snell's formula. The bias grows with the coefficients' covariance, which is
        therefore the dyadic cluster-robust one: unequal nodes can make it many times as large.
        """
        K = len(self.coefficients)
        covariance, curvature = np.zeros((K, K)), np.zeros(K)
        for rows, holders in self.design.blocks():
            scores = np.einsum("wr,wrk->rk", self.residuals(rows)[0], rows.terms @ self.inverse)
            by_node = holders @ scores  # which has each dyad at both of its ends
            covariance += by_node.T @ by_node - weighted_products(scores, rows.count)
        for rows in self.design.rows():
            skew = self.family.skew(rows.terms @ self.coefficients)
            uncertainty = np.vecdot(rows.terms @ covariance, rows.terms)
            curvature += np.einsum("wr,wrk->k", rows.count * skew * uncertainty, rows.terms)
        return -self.inverse @ curvature / 2

    def residuals(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """Return the residuals and the family's variances. Mere rounding is no residual."""
        eta = rows.terms @ self.coefficients
        residual = rows.is_seen * (rows.response - self.family.mean(eta))
        residual[np.abs(residual) < ROUNDING * np.sqrt(self.mean_square)] = 0
        return residual, rows.is_seen * self.family.variance(eta)


class _Sums(NamedTuple):
    deviance: float
    squares: float  # of the residuals
    score: np.ndarray
    information: np.ndarray
    change: float  # the most by which the last step moved any pair
    harm: float  # the same among the pairs that ever more of that step would fit ever worse


def _sums(
    design: Design, family: Family, coefficients: np.ndarray, step: np.ndarray | None = None
) -> _Sums:
    """Pass over all pairs, at some coefficients or a step beyond them."""
    K = len(coefficients)
    step = np.zeros(K) if step is None else step
    deviance = squares = change = harm = 0.0
    score, information = np.zeros(K), np.zeros((K, K))
    for rows in design.rows():
        count = rows.count * rows.is_seen
        moved = rows.terms @ step
        eta = rows.terms @ coefficients + moved
        residual = rows.response - family.mean(eta)
        deviance += float(np.vdot(count, family.deviance(rows.response, eta)))
        squares += float(np.vdot(count, residual**2))
        score += np.einsum("wr,wrk->k", count * residual, rows.terms)
        information += weighted_products(rows.terms, count * family.variance(eta))

        at_edges = -moved if family.name == "logit" else np.abs(moved)
        change = max(change, np.abs(moved).max())
        harm = max(harm, np.where(rows.response > 0, at_edges, moved).max())
    return _Sums(deviance, squares, score, information, change, harm)


def _first_guess(design: Design, family: Family, mean: float) -> np.ndarray:
    """Take a step of reweighted least squares, from means halfway to the responses."""
    products = np.zeros((len(design.variables),) * 2)
    for rows in design.rows():
        guess = (rows.response + mean) / 2
        eta = family.link(guess)
        variance = family.variance(eta)
        working = np.dstack([eta + (rows.response - guess) / variance, rows.terms])
        products += weighted_products(working, rows.count * variance)
    return inverted(products[1:, 1:]) @ products[1:, 0]


def _maximised(
    design: Design, family: Family, coefficients: np.ndarray, fixed: int | None = None
) -> tuple[np.ndarray, _Sums]:
    """Newton's method, which halves a step that makes the fit worse."""
    is_free = np.arange(len(coefficients)) != fixed
    best = _sums(design, family, coefficients)
    length = 1.0
    for _ in range(_MOST_PASSES):
        step = np.zeros(len(coefficients))
        step[is_free] = inverted(best.information[np.ix_(is_free, is_free)]) @ best.score[is_free]
        tried = _sums(design, family, coefficients, length * step)
        if tried.change < _SETTLED * length:
            return coefficients + length * step, tried
        if tried.harm < _NO_HARM * tried.change:  # so there is no maximum
            raise _separation(design, family, step)
        if tried.change < 0.1 or tried.deviance <= best.deviance:  # a short step always gains
            coefficients, best, length = coefficients + length * step, tried, 1.0
        else:
            length /= 2
    raise SeparationError(
        f"the {family.name} model of layer {design.names[0]!r} does not converge, since its terms "
        'predict some pairs all but perfectly; leave some out, or pass family="linear"'
    )


def _separation(design: Design, family: Family, step: np.ndarray) -> SeparationError:
    sizes = np.max([np.abs(rows.terms).max(axis=(0, 1)) for rows in design.rows()], axis=0)
    parts = np.abs(step * sizes)[1:]
    terms = np.flatnonzero(parts > 1e-4 * parts.max()) + 1
    names = in_words([repr(design.names[1 + k]) for k in terms])
    if len(terms) == 1:
        cause = f"the term {names} tells"
        effect = f"its coefficient is {'plus' if step[terms[0]] > 0 else 'minus'} infinity"
    else:
        cause, effect = f"the terms {names} tell", "their coefficients are infinite"
    return SeparationError(
        f"{cause} without error whether some pairs have an edge in layer {design.names[0]!r} "
        f"(separation), so in a {family.name} model {effect}; leave such a term out, or pass "
        'family="linear"'
    )


def weighted_products(values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    columns = values.shape[-1]
    return (values * weight[..., None]).reshape(-1, columns).T @ values.reshape(-1, columns)


def inverted(information: np.ndarray) -> np.ndarray:
    """Invert with all terms in one unit, and with a ridge no larger than the rounding."""
    norms = np.sqrt(information.diagonal())
    scale = divided(np.ones(information.shape), np.outer(norms, norms))
    return np.linalg.inv(information * scale + 1e-15 * np.eye(len(norms))) * scale
