"""MRQAP with double semi-partialling (Dekker, Krackhardt and Snijders, Psychometrika 72, 2007).

Each term is regressed on the other terms. Its residual is relabelled, and takes its place in the
regression. The statistic is that of the score test, which in a linear model rises with t.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..._utils.arrays import divided
from ..._utils.parallel import Workers, stop_if_cancelled
from ..._utils.seeds import child_seeds
from ...exceptions import TooLargeError
from .design import VALUES_PER_BLOCK, Design
from .dyads import Dyads, NodeClasses
from .families import Family
from .fitting import ROUNDING, Fit, LeastSquares, inverted, weighted_products

_PERMUTATIONS_PER_TASK = 50
_TIE = 1e-9
_MOST_NODES = 5000  # where each permutation visits all pairs


@dataclass(frozen=True)
class OnEdges:
    """A linear model of matrices and "same" terms, whose permutations visit only the edges.

    A residual is a sum of the terms, so one table of inner products serves all of them.
    """

    dyads: Dyads
    order: np.ndarray  # where `dyads` has each variable of the design
    fit: LeastSquares
    n_pairs: int

    @classmethod
    def of(cls, design: Design, classes: NodeClasses) -> "OnEdges":
        matrices, indicators = design.positions_of("matrix"), design.positions_of("same")
        layers = [design.variables[k].values for k in matrices]
        codes = np.array([design.variables[k].values for k in indicators])
        dyads = Dyads.of(layers, codes, design.mask, classes)
        order = np.argsort(matrices + indicators)
        products = dyads.products(np.arange(design.n_nodes))[np.ix_(order, order)]
        n_pairs = round(products[1, 1]) // (1 if design.is_directed else 2)
        return cls(dyads, order, LeastSquares.of(products, design.names), n_pairs)

    def observed(self) -> np.ndarray:
        return np.abs(self.fit.beta) / np.sqrt(self.fit.inverse.diagonal())

    def permuted(self, labels: Iterator[np.ndarray]) -> np.ndarray:
        return np.array([self._statistics(label) for label in labels])

    def _statistics(self, label: np.ndarray) -> np.ndarray:
        """Return the partial correlations with the response, times lengths that stay the same."""
        stop_if_cancelled()
        gram, inverse = self.fit.gram, self.fit.inverse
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
        with_response = products[0] - gram[0, 1:] @ solved
        with_response += own * (inverse @ gram[1:, 0]) / diagonal
        squares = squares - np.einsum("ki,ki->i", products[1:], solved) + own**2 / diagonal
        is_left = squares > ROUNDING * diagonal
        return divided(np.abs(with_response), np.sqrt(squares * is_left))

    def _scaled(self, products: np.ndarray) -> np.ndarray:
        return products[np.ix_(self.order, self.order)] / np.outer(self.fit.norms, self.fit.norms)


@dataclass(frozen=True)
class OnAllPairs:
    """Any model. Its permutations visit all pairs, a block at a time."""

    fit: Fit
    n_pairs: int
    partialling: np.ndarray  # column i makes term i's residual
    without: np.ndarray  # column i has the coefficients of the fit without term i
    inverses: np.ndarray  # of the information of each such fit, with zeros for its term

    @classmethod
    def of(cls, design: Design, family: Family) -> "OnAllPairs":
        if design.n_nodes > _MOST_NODES:
            raise TooLargeError(
                'with a logit or Poisson model, or with numbers of the nodes, method="qap" visits '
                f"all pairs in each permutation, and takes at most {_MOST_NODES:,} nodes. Pass "
                'method="robust".'
            )
        fit = Fit.of(design, family)
        K = len(fit.coefficients)
        without = np.transpose([fit.without(term) for term in range(K)])
        gram, information = np.zeros((K, K)), np.zeros((K, K, K))
        for rows in design.rows():
            gram += weighted_products(rows.terms, rows.count)
            for term in range(K):
                variance = family.variance(rows.terms @ without[:, term])
                information[term] += weighted_products(rows.terms, rows.count * variance)
        for term in range(K):
            information[term, term] = information[term, :, term] = 0
        return cls(
            fit, fit.n_pairs, inverted(gram), without, np.array([*map(inverted, information)])
        )

    def observed(self) -> np.ndarray:
        return self.permuted(iter([np.arange(self.fit.design.n_nodes)]))[0]

    def permuted(self, labels: Iterator[np.ndarray]) -> np.ndarray:
        design, family = self.fit.design, self.fit.family
        relabellings = list(labels)
        shape = len(relabellings), len(self.without)
        scores, squares, products = np.zeros(shape), np.zeros(shape), np.zeros((*shape, shape[1]))
        for source, target in self._pairs():
            values = design.at(source, target)
            response, is_seen, terms = values[:, :1], values[:, 1:2], values[:, 1:]
            eta = terms @ self.without
            residual = is_seen * (response - family.mean(eta))
            variance = is_seen * family.variance(eta)
            for k, label in enumerate(relabellings):
                stop_if_cancelled()
                moved = design.at(label[source], label[target])[:, 1:] @ self.partialling
                weighted = variance * moved
                scores[k] += np.einsum("pi,pi->i", moved, residual)
                squares[k] += np.einsum("pi,pi->i", moved, weighted)
                products[k] += weighted.T @ terms

        # A score's variance is what the other terms leave of the relabelled residual.
        left = squares - np.einsum("kia,iab,kib->ki", products, self.inverses, products)
        scale = np.sqrt(self.n_pairs * self.fit.mean_square)  # so that ties are told in any unit
        return divided(np.abs(scores) / scale, np.sqrt(left * (left > ROUNDING * squares)))

    def _pairs(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        design = self.fit.design
        N = design.n_nodes
        step = VALUES_PER_BLOCK // len(design.variables)
        for first in range(0, N * N, step):
            source, target = np.divmod(np.arange(first, min(first + step, N * N)), N)
            is_pair = source != target if design.is_directed else source < target
            yield source[is_pair], target[is_pair]


def qap_model(design: Design, family: Family, classes: NodeClasses) -> OnEdges | OnAllPairs:
    if family.name == "linear" and not design.positions_of("difference", "sender", "receiver"):
        return OnEdges.of(design, classes)
    return OnAllPairs.of(design, family)


def permutation_pvalues(
    model: OnEdges | OnAllPairs,
    classes: NodeClasses,
    observed: np.ndarray,
    n_permutations: int,
    seed: int,
    n_jobs: int | None,
    progress: bool | None,
) -> np.ndarray:
    first_of_task = range(0, n_permutations, _PERMUTATIONS_PER_TASK)
    sizes = [min(_PERMUTATIONS_PER_TASK, n_permutations - first) for first in first_of_task]
    tasks = list(zip(child_seeds(seed, len(sizes)), sizes, strict=True))
    permuted = Workers((model, classes), n_jobs, progress).map(_permuted, tasks, "permutations")
    n_as_large = np.sum([(batch >= observed - _TIE).sum(axis=0) for batch in permuted], axis=0)
    return (1 + n_as_large) / (1 + n_permutations)


def _permuted(
    shared: tuple[OnEdges | OnAllPairs, NodeClasses], task: tuple[int, int]
) -> np.ndarray:
    (model, classes), (seed, n_permutations) = shared, task
    rng = np.random.default_rng(seed)
    return model.permuted(classes.relabelling(rng) for _ in range(n_permutations))
