"""Link models as one file of plain arrays. docs/formats.md describes it.

Features are computed again on loading. So the file names them, holds every constant that they
depend on, and has the probabilities of some probe pairs by which to check the outcome.
"""

import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from .._data.pairs import LayerPairs
from .archive import Archive, decoded, encoded, require, require_below
from .calibration import Curve
from .candidates import Candidates
from .features import Constants, LayerContext, NetworkView, Recipe
from .fitted import ASSUMPTIONS, Calibrated, Fitted
from .gaps import NON_EDGE
from .learner import Learner, LogScale
from .trees import Trees
from .walks import Pruning

FORMAT = "nx_multilayer_recon link model"
VERSION = 2

Probe = tuple[np.ndarray, np.ndarray]  # 2 x n pairs, and their probabilities

# What format 1 left unsaid: its families, and the constants that those used.
_FAMILIES_1 = (
    "votes", "regressed votes", "degrees", "common neighbours", "directed paths",
    "walk in the layer", "walk mostly in the layer", "walk in all layers", "mixed paths",
    "attributes", "MAP", "NNTuck",
)  # fmt: skip
_CONSTANTS_1 = Constants(
    smoothing=0.2,
    restart=0.2,
    pruning=Pruning(largest_dense=450, exact_work=1e8, work=3e6, least_reach=50),
    most_regressed_layers=200,
    vote_ridge=0.5,
    attribute_bins=10,
)


def save_fits(
    fits: Sequence[Fitted],
    probes: Sequence[Probe],
    path: str | os.PathLike[str],
    is_collection: bool,
) -> None:
    archive = Archive({"format": FORMAT, "version": VERSION, "is_collection": is_collection})
    archive.put_entries(fits[0].context.network.weighted)
    archive.header["models"] = []
    for number, (fitted, (ends, probabilities)) in enumerate(zip(fits, probes, strict=True)):
        candidates = fitted.candidates
        own_masks = (
            candidates.pairs.mask,
            candidates.unknown,
            candidates.impossible,
            candidates.absent,
        )
        archive.header["models"].append(
            put_context(archive, fitted.context)
            | {
                "masks": list(map(archive.put_mask, own_masks)),
                "regime": fitted.regime,
                "weight": encoded(fitted.weight),
                "missing_share": fitted.missing_share,
                "missing_share_bound": fitted.missing_share_bound,
                "importance": fitted.importance,
                "kinds": {
                    kind: _put_calibrated(archive, f"model {number}/{kind}", each)
                    for kind, each in fitted.by_kind.items()
                },
            }
        )
        archive.put(f"model {number}/probe", ends=ends, probabilities=probabilities)
    archive.write(path)


def put_context(archive: Archive, context: LayerContext) -> dict[str, Any]:
    """Store a layer's recipe. Layers that share a view of the network share it in the file too."""
    network = context.network
    views = archive.header.setdefault("views", [])
    number = archive.number_of(network)
    if number == len(views):
        views.append(
            {
                "seed": network.seed,
                "masks": list(map(archive.put_mask, network.weighted.masks)),
                "fitted": list(network.fitted),
            }
        )
        archive.put(f"view {number}", **network.fitted)
    return {"view": number, "layer": context.layer, "recipe": asdict(context.recipe)}


def read_views(archive: Archive) -> list[NetworkView]:
    views = []
    for number, stated in enumerate(archive.header["views"]):
        tensor = archive.tensor(stated["masks"])
        fitted = {name: archive.numbers(f"view {number}/{name}") for name in stated["fitted"]}
        views.append(NetworkView(tensor, stated["seed"], fitted))
    return views


def read_context(views: Sequence[NetworkView], stated: dict[str, Any]) -> LayerContext:
    def with_tuples(values: dict[str, Any]) -> dict[str, Any]:
        return {
            key: tuple(value) if isinstance(value, list) else value for key, value in values.items()
        }

    constants = with_tuples(stated["recipe"]["constants"])
    constants["pruning"] = Pruning(**constants["pruning"])
    recipe = replace(Recipe(**with_tuples(stated["recipe"])), constants=Constants(**constants))
    network = views[stated["view"]]
    require_below(network.weighted.n_layers, np.array([stated["layer"], *recipe.closest]))
    return LayerContext(network, stated["layer"], recipe)


def read_fits(archive: Archive) -> list[tuple[Fitted, Probe | None]]:
    if archive.header["version"] == 1:
        return [(_read_format_1(archive), None)]
    views = read_views(archive)
    found: list[tuple[Fitted, Probe | None]] = []
    for number, stated in enumerate(archive.header["models"]):
        context = read_context(views, stated)
        tensor = context.network.weighted
        own_mask, unknown, impossible, absent = map(archive.mask, stated["masks"])
        masks = (*tensor.masks[: context.layer], own_mask, *tensor.masks[context.layer + 1 :])
        candidates = Candidates(
            LayerPairs(replace(tensor, masks=masks), context.layer), unknown, impossible, absent
        )
        by_kind = {
            kind: _read_calibrated(
                archive, f"model {number}/{kind}", len(context.recipe.names or ()), **numbers
            )
            for kind, numbers in stated["kinds"].items()
        }
        require(stated["regime"] in ASSUMPTIONS)
        fitted = replace(
            _fitted(context, candidates, by_kind, stated),
            regime=stated["regime"],
            weight=decoded(stated["weight"]),
        )
        ends = archive.numbers(f"model {number}/probe/ends")
        require_below(tensor.n_nodes, ends)
        found.append(
            (
                fitted,
                (ends, archive.numbers(f"model {number}/probe/probabilities", (ends.shape[1],))),
            )
        )
    return found


def _read_format_1(archive: Archive) -> Fitted:
    header = archive.header
    setting = header["setting"]
    layer = setting["layer"]
    tensor = archive.tensor(header["masks"][:-3])
    require_below(tensor.n_layers, np.array([layer, *setting["closest"]]))
    fitted = {f"{layer}/{name}": archive.numbers(f"factors/{name}") for name in header["factors"]}
    recipe = Recipe(
        families=_FAMILIES_1 if header["importance"] else ("fixed rule",),
        names=tuple(header["features"]),
        closest=tuple(setting["closest"]),
        has_weights=setting["has_weights"],
        constants=_CONSTANTS_1,
    )
    require(len(fitted) == (2 if header["importance"] else 0))
    context = LayerContext(NetworkView(tensor, setting["seed"], fitted), layer, recipe)
    unknown, impossible, absent = map(archive.mask, header["masks"][-3:])
    candidates = Candidates(LayerPairs(tensor, layer), unknown, impossible, absent)
    level_error = max(candidates.pairs.n_edges, 1) ** -0.5
    by_kind = {
        kind: _read_calibrated(archive, kind, len(header["features"]), 0.0, level_error)
        for kind in header["kinds"]
    }
    return replace(
        _fitted(context, candidates, by_kind, header),
        weight="weight" if recipe.has_weights else None,
    )


def _fitted(
    context: LayerContext,
    candidates: Candidates,
    by_kind: dict[str, Calibrated],
    stated: dict[str, Any],
) -> Fitted:
    share = stated["missing_share"]
    bound = stated["missing_share_bound"]
    require(NON_EDGE in by_kind and 0 < share <= 1 and 0 <= bound <= 1)
    return Fitted(context, candidates, by_kind, share, bound, dict(stated["importance"]))


def _put_learner(archive: Archive, folder: str, learner: Learner) -> None:
    archive.put(folder, **vars(learner.scale), typical=learner.typical, slopes=learner.slopes)
    archive.put(f"{folder}/trees", **vars(learner.trees))


def read_trees(archive: Archive, folder: str, n_features: int) -> Trees:
    feature = archive.numbers(f"{folder}/trees/feature")
    n_trees, n_inner = feature.shape
    require_below(n_features, feature)
    require(not n_inner & (n_inner + 1))  # a full binary tree
    return Trees(
        feature.astype(np.uint32),
        archive.numbers(
            f"{folder}/trees/threshold", (n_trees, n_inner), may_be_infinite=True
        ).astype(np.float32),
        archive.numbers(f"{folder}/trees/value", (n_trees, 2 * n_inner + 1)).astype(float),
    )


def _read_learner(archive: Archive, folder: str, n_features: int, intercept: float) -> Learner:
    trees = read_trees(archive, folder, n_features)
    unit, typical, slopes = (
        archive.numbers(f"{folder}/{name}", (n_features,)) for name in ("unit", "typical", "slopes")
    )
    highest = archive.numbers(f"{folder}/highest", (n_features,), may_be_infinite=True)
    require(bool((unit > 0).all()))
    scale = LogScale(unit.astype(np.float32), highest.astype(np.float32))
    return Learner(scale, typical, slopes.astype(float), trees, float(intercept))


def _put_calibrated(archive: Archive, folder: str, calibrated: Calibrated) -> dict[str, float]:
    _put_learner(archive, folder, calibrated.learner)
    archive.put(f"{folder}/curve", **vars(calibrated.curve))
    return {"intercept": calibrated.learner.intercept, "level_error": calibrated.level_error}


def _read_calibrated(
    archive: Archive, folder: str, n_features: int, intercept: float, level_error: float
) -> Calibrated:
    knots = archive.numbers(f"{folder}/curve/knots")
    require(knots.ndim == 1 and len(knots) > 0)
    slopes = archive.numbers(f"{folder}/curve/slopes", (len(knots) + 1,))
    curve = Curve(knots, slopes, archive.numbers(f"{folder}/curve/height", (1,)))
    return Calibrated(
        _read_learner(archive, folder, n_features, intercept), curve, float(level_error)
    )
