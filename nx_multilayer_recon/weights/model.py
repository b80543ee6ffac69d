"""A fitted weight model: its answers, and its file."""

import os
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from .._data.mask import Mask
from .._data.nodes import Link
from .._data.pairs import LayerPairs
from .._data.query import EdgeBunch, in_chunks
from .._data.tensor import Tensor
from .._data.two_mode import impossible_pairs
from .._utils.arrays import positions_among
from .._utils.checks import proportion, whole_number
from .._utils.display import RowList, ShownAsTable, Table, counted, printable
from .._utils.lazy import lazy
from ..link_prediction.archive import (
    Archive,
    put_context,
    put_learner,
    read_context,
    read_learner,
    read_views,
    reading,
    require,
    require_below,
    require_same_probes,
)
from ..link_prediction.features import Features, LayerContext, NetworkView, by_reason
from ..link_prediction.features.changes import START
from ..link_prediction.features.weights import SIGNED
from ..link_prediction.learner import Learner
from .conformal import Errors
from .predictor import Predictor

_FORMAT = "nx_multilayer_recon weight model"
_VERSION = 2
_N_PROBES = 32


class WeightModel(ShownAsTable):
    """The result of `fit_weight_model`. Its queries fit nothing.

    A known edge gets what was predicted without it. All answers take the pairs in question to be
    like the known edges, so they are too large if small links are the ones that go missing.

    In a forecast, the known edges are those of the latest slice, as they were predicted from the
    slices before it.

    Attributes
    ----------
    layer : name
    median_factor : float
        The median factor by which a known edge's prediction was off, when it was hidden.
    table : Table
        Each known edge's weight, beside what was predicted without it.
    """

    def __init__(
        self,
        tensor: Tensor,
        context: LayerContext,
        log_unit: float,
        predictor: Predictor,
        edges: np.ndarray,
        errors: Errors,
        features: Features | None = None,
    ) -> None:
        self._tensor = tensor  # with infinity for an unknown weight
        self._pairs = LayerPairs(tensor, context.layer)
        self._context = context
        self._log_unit = log_unit
        self._predictor = predictor
        self._is_forecast = bool(context.recipe.times)
        order = np.argsort(tensor.pair_keys(*edges))
        self._edges = edges[:, order]
        self._known = errors.rows(order)
        # A forecast has further errors, from the slices before the latest.
        self._errors = errors.rows(np.append(order, np.arange(len(order), len(errors.truth))))
        if features is not None:
            self.__dict__["_features"] = features
        self.layer = tensor.layers[context.layer]
        misses = self._known.truth - errors.within_range(self._known.predicted)
        self.median_factor = float(np.exp(np.median(np.abs(misses))))

    def predict(self, ebunch: EdgeBunch = None) -> Iterator[Link]:
        """Give node pairs the median weight that they would have if linked.

        Parameters
        ----------
        ebunch : iterable of node pairs, optional
            By default the layer's edges that lack a weight. If the layer is empty, they are the
            edges of the latest slice that has weights.

        Returns
        -------
        iterator of (u, v, weight)
            A self pair, or one that a two-mode layer cannot have, gets 0.

        See Also
        --------
        intervals : How far off each weight may be.
        """
        u, v = self._ends(ebunch)
        predicted, _ = self._logs(u, v)
        return self._tensor.nodes.links(
            u, v, self._weights(self._errors.within_range(predicted), u, v)
        )

    def intervals(
        self, ebunch: EdgeBunch = None, level: float = 0.9
    ) -> Iterator[tuple[Hashable, Hashable, float, float]]:
        """Give node pairs an interval for the weight that they would have if linked.

        Parameters
        ----------
        ebunch : iterable of node pairs, optional
            By default those of `predict`.
        level : float
            The share of the true weights that the intervals should hold.

        Returns
        -------
        iterator of (u, v, low, high)
            With n known edges no level above n / (n + 1) can be vouched for, and the interval then
            runs from 0 to infinity.

        See Also
        --------
        predict : The median weights.
        """
        level = proportion("level", level)
        u, v = self._ends(ebunch)
        predicted, spread = self._logs(u, v)
        bounds = self._weights(self._errors.bounds(predicted, spread, level), u, v)
        labelled = zip(self._tensor.nodes.labelled(u, v), *bounds.tolist(), strict=True)
        return ((source, target, low, high) for (source, target), low, high in labelled)

    def surprises(self, n: int = 10) -> list[tuple[Hashable, Hashable, float, float]]:
        """Return the `n` known edges whose weight is least expected, as (u, v, weight, predicted).

        They are furthest from their prediction in units of its spread, such as slips of a unit.

        Parameters
        ----------
        n : int
            How many edges to return.
        """
        order = np.argsort(-np.abs(self._known.standardised), kind="stable")
        rows = self.table.rows
        furthest = [tuple(rows[at]) for at in order[: whole_number("n", n, least=0)]]
        return RowList(furthest, ("source", "target", "weight", "predicted"))

    def explain(self, u: Hashable, v: Hashable) -> Table:
        """Return the reasons for a pair's weight, as factors whose product is that weight.

        The last row is the weight to start from: the pair's own in a layer that this one follows,
        or else that of a typical edge.

        Parameters
        ----------
        u, v : nodes
            The pair, from `u` to `v` if the layer is directed.
        """
        ((*_, weight),) = self.predict([(u, v)])
        ends = self._pairs.oriented(*self._ends([(u, v)]))
        rows = [("no possible pair", 0.0)]
        if weight:
            column = on_log_scale(self._features, self._features.table(*ends))
            (start,), (scale,) = self._predictor.start_and_scale(column)
            parts = scale * self._predictor.median.contributions(column[:, 0])
            (total,), _ = self._predictor.logs(column)
            words = self._features.words(*self._tensor.nodes.positions([u, v]).tolist())
            logs = {
                words.get(reason, reason): part
                for reason, part in by_reason(self._features.listed, parts).items()
            }
            base = total - parts.sum()
            if START in words:
                logs["the usual change"] = base - start + self._predictor.trend
                base = start - self._predictor.trend
            rest = np.log(weight) - self._log_unit - total
            if abs(rest) > 1e-9:
                logs[
                    "leaving the edge itself out"
                    if self._pairs.is_edge(*ends)
                    else "the least possible weight"
                ] = rest
            rows = [
                (reason, float(np.exp(part)))
                for reason, part in sorted(logs.items(), key=lambda item: -abs(item[1]))
            ]
            rows.append((words.get(START, "a typical edge"), float(np.exp(base + self._log_unit))))
        return Table(
            ("reason", "factor"),
            rows,
            printable(f"({u!r}, {v!r}): weight {weight:.3g}, if linked"),
            index=1,
        )

    @lazy
    def table(self) -> Table:
        known = self._known
        logs = np.array([known.truth, self._errors.within_range(known.predicted)]) + self._log_unit
        # Logarithms are kept to six decimals, so further digits of a weight would be noise.
        weights = [[float(f"{x:.6g}") for x in column] for column in np.exp(logs).tolist()]
        pairs = self._tensor.nodes.labelled(*self._edges)
        rows = [(*pair, *own) for pair, *own in zip(pairs, *weights, strict=True)]
        return Table(("source", "target", "weight", "predicted"), rows, index=2)

    def to_pandas(self) -> Any:
        """Return `table` as a DataFrame."""
        return self.table.to_pandas()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file for `load_weight_model`. It holds all edges and weights.

        Parameters
        ----------
        path : path
            The file to write. A failed write leaves the old one whole.
        """
        archive = Archive({"format": _FORMAT, "version": _VERSION, "log_unit": self._log_unit})
        is_known = np.isfinite(self._tensor.counts)
        archive.put_entries(
            replace(self._tensor, counts=np.where(is_known, self._tensor.counts, 1))
        )
        archive.header["model"] = put_context(archive, self._context)
        archive.header["impossible"] = archive.put_mask(self._impossible)
        archive.put(
            "known", is_known=is_known.astype(np.uint8), edges=self._edges, **vars(self._errors)
        )
        archive.header["trend"] = self._predictor.trend
        for name in ("median", "spread", "scale"):
            if learner := getattr(self._predictor, name):
                put_learner(archive, name, learner)
                archive.put(name, intercept=np.array([learner.intercept]))
        archive.put("probe", values=self._probe())
        archive.write(path)

    def __repr__(self) -> str:
        if self._is_forecast:
            return (
                f"<WeightModel that forecasts layer {self.layer!r}: half of the "
                f"{counted(self._edges.shape[1], 'edge')} of {self._latest!r} were predicted "
                f"within a factor of {self.median_factor:.3g}, from the slices before it>"
            )
        return (
            f"<WeightModel of layer {self.layer!r}: half of its "
            f"{counted(self._edges.shape[1], 'known edge')} were "
            f"predicted within a factor of {self.median_factor:.3g}, when hidden at random>"
        )

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in self.__dict__.items() if name != "_features"}
        return state | {"_context": self._context.fresh()}

    def _summary(self) -> Table:
        title = f"Weights of layer {self.layer!r}"
        if self._is_forecast:
            title += f", forecast from the slices up to {self._latest!r}"
        return Table.of_facts(
            title,
            {"known edges": self._edges.shape[1], "median factor": self.median_factor},
        )

    @property
    def _latest(self) -> Hashable:
        return self._tensor.layers[self._context.recipe.closest[0]]

    def _is_within_interval(self, level: float) -> np.ndarray:
        """Tell for each row of `table` whether the interval held the weight."""
        low, high = self._errors.bounds(self._known.predicted, self._known.spread, level)
        return (low <= self._known.truth) & (self._known.truth <= high)

    @lazy
    def _features(self) -> Features:
        return Features(self._context.fresh())

    @lazy
    def _impossible(self) -> Mask:
        return impossible_pairs(self._tensor, self._context.layer)

    def _ends(self, ebunch: EdgeBunch) -> tuple[np.ndarray, np.ndarray]:
        if ebunch is not None:
            return self._tensor.nodes.pair_positions(ebunch, "ebunch")
        if self._is_forecast and not self._pairs.n_edges:
            return self._edges[0], self._edges[1]
        u, v = self._pairs.edges
        lacks_weight = ~LayerPairs(self._context.network.weighted, self._context.layer).is_edge(
            u, v
        )
        return u[lacks_weight], v[lacks_weight]

    def _logs(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        """Return the log weight and its spread, as 2 x n."""
        u, v = self._pairs.oriented(u, v)
        found = [np.zeros((2, 0))]
        for ends in in_chunks(u, v, 1 << 15):
            columns = on_log_scale(self._features, self._features.table(*ends))
            found.append(self._predictor.logs(columns))
        logs = np.hstack(found)
        if self._is_forecast:
            return logs
        edge = positions_among(self._tensor.pair_keys(u, v), self._tensor.pair_keys(*self._edges))
        is_known = edge < self._edges.shape[1]
        logs[:, is_known] = (
            self._errors.predicted[edge[is_known]],
            self._errors.spread[edge[is_known]],
        )
        return logs

    def _weights(self, logs: np.ndarray, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        is_possible = (u != v) & ~self._impossible.hides(u, v)
        return np.where(is_possible, np.exp(logs + self._log_unit), 0.0)

    def _probe(self) -> np.ndarray:
        """Return the predictions for a few pairs of linked nodes, by which a file checks itself."""
        u, v = self._edges[:, np.linspace(0, self._edges.shape[1] - 1, _N_PROBES, dtype=int)]
        predicted, spread = self._logs(u, np.roll(v, 1))
        return np.append(np.exp(predicted), spread)


def without_unknown(tensor: Tensor, layer: int) -> Tensor:
    """Drop a layer's edges that lack a weight, so that they look as hidden edges do in training."""
    return tensor.keep((tensor.layer != layer) | np.isfinite(tensor.counts))


def on_log_scale(features: Features, table: np.ndarray) -> np.ndarray:
    """Take logarithms of the link learner's features, which are counts and rates."""
    is_count = np.array([feature.reason not in SIGNED for feature in features.listed])
    table[is_count] = np.log(table[is_count] + 1e-3)
    return table


def load_weight_model(path: str | os.PathLike[str]) -> WeightModel:
    """Read a model that `WeightModel.save` wrote. It needs no network, and runs no stored code.

    Parameters
    ----------
    path : path
        The file that was written.

    Returns
    -------
    WeightModel
        It gives the same weights as when it was saved, which is checked on some pairs.

    Raises
    ------
    FileFormatError
        If the file is no weight model, is damaged, or comes from a later version.

    See Also
    --------
    WeightModel.save : Writes such a file.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     nxm.fit_weight_model([nx.karate_club_graph()], 0).save(f"{folder}/weights.npz")
    ...     nxm.load_weight_model(f"{folder}/weights.npz").layer
    0
    """
    with reading(path, _FORMAT, _VERSION) as archive:
        stored = read_context(read_views(archive), archive.header["model"])
        tensor = stored.network.weighted
        is_known = archive.numbers("known/is_known", tensor.counts.shape)
        tensor = replace(tensor, counts=np.where(is_known, tensor.counts, np.inf))
        context = replace(
            stored, network=NetworkView(without_unknown(tensor, stored.layer), stored.network.seed)
        )
        edges = archive.numbers("known/edges")
        require_below(tensor.n_nodes, edges)
        shape = (len(archive.numbers("known/truth")),)
        require(shape[0] >= edges.shape[1])
        errors = Errors(
            *(archive.numbers(f"known/{name}", shape) for name in ("truth", "predicted", "spread"))
        )
        require(bool((errors.spread > 0).all()))
        n_features = len(context.recipe.names or ())
        predictor = Predictor(
            _read_learner(archive, "median", n_features),
            _read_learner(archive, "spread", n_features + 1),
            _read_learner(archive, "scale", n_features) if context.recipe.closest else None,
            float(archive.header.get("trend", 0)),
        )
        log_unit = float(archive.header["log_unit"])
        model = WeightModel(tensor, context, log_unit, predictor, edges, errors)
        model.__dict__["_impossible"] = archive.mask(archive.header["impossible"])
        require_same_probes(path, archive.numbers("probe/values", (2 * _N_PROBES,)), model._probe())
        return model


def _read_learner(archive: Archive, folder: str, n_features: int) -> Learner:
    (intercept,) = archive.numbers(f"{folder}/intercept", (1,))
    return read_learner(archive, folder, n_features, intercept)
