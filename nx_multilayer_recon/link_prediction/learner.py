"""Learns to tell hidden edges from non-edges: a logistic regression and boosted trees, averaged."""

import numpy as np

from .._utils.parallel import single_threaded_blas
from .._utils.ranking import examples

_RIDGE = 20.0
_NON_EDGES_PER_EDGE = 8.0
_TREES_SHARE = 1 / 3  # on thin layers they are the noisier of the two


class Learner:
    """Making one trains it. Features that `only_help` get no negative coefficient."""

    def __init__(
        self,
        edges: np.ndarray,
        non_edges: np.ndarray,
        stands_for: np.ndarray,
        only_helps: np.ndarray,
        seed: int,
    ) -> None:
        from sklearn.ensemble import HistGradientBoostingClassifier

        balance = min(1, _NON_EDGES_PER_EDGE * len(edges) / len(non_edges)) / np.median(stands_for)
        truth, rows, weight = examples(edges, non_edges, stands_for * balance)
        # Features span many orders of magnitude. Well below their values on edges, all count as 0.
        self._unit = np.array([_small_value(column) for column in edges.T])
        logs = np.log1p(rows / self._unit)
        half = np.where(truth, 0.5 / len(edges), 0.5 / len(non_edges))
        self._centre = half @ logs
        self._spread = np.sqrt(half @ (logs - self._centre) ** 2) + 1e-6
        self._trees = HistGradientBoostingClassifier(
            learning_rate=0.07,
            max_leaf_nodes=12,
            l2_regularization=10,
            max_features=0.25,
            max_bins=63,
            early_stopping=False,
            random_state=seed % 2**32,
        )
        scaled = self._scaled(rows)
        with single_threaded_blas():
            self._intercept, self.coefficients = _logistic(scaled, truth, weight, only_helps)
            self._trees.fit(scaled, truth, sample_weight=weight)

    def scores(self, rows: np.ndarray) -> np.ndarray:
        from scipy.special import expit

        scaled = self._scaled(rows)
        linear = np.einsum("pf,f->p", scaled, self.coefficients) + self._intercept
        with single_threaded_blas():
            trees = self._trees.decision_function(scaled)
        return expit((1 - _TREES_SHARE) * linear + _TREES_SHARE * trees)

    def _scaled(self, rows: np.ndarray) -> np.ndarray:
        return (np.log1p(rows / self._unit) - self._centre) / self._spread


def _small_value(on_edges: np.ndarray) -> float:
    positive = on_edges[on_edges > 1e-12]
    return 0.3 * float(np.quantile(positive, 0.3)) if len(positive) else 1.0


def _logistic(
    rows: np.ndarray, truth: np.ndarray, weight: np.ndarray, only_helps: np.ndarray
) -> tuple[float, np.ndarray]:
    """Fit a ridge logistic regression with signs fixed, which scikit-learn's cannot do."""
    from scipy.optimize import minimize
    from scipy.special import expit

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        slopes = parameters[1:]
        logits = rows @ slopes + parameters[0]
        errors = weight * (expit(logits) - truth)
        value = weight @ (np.logaddexp(0, logits) - truth * logits) + _RIDGE / 2 * slopes @ slopes
        return value, np.append(errors.sum(), errors @ rows + _RIDGE * slopes)

    start = np.append(np.log(truth.sum() / weight[~truth].sum()), np.zeros(rows.shape[1]))
    bounds = [(0 if is_signed else None, None) for is_signed in (False, *only_helps)]
    best = minimize(loss, start, jac=True, bounds=bounds, options={"maxiter": 150}).x
    return float(best[0]), best[1:]
