"""Link models as one file of plain arrays. docs/formats.md describes it.

Features are computed again on loading. So the file names them, holds every constant that they
depend on, and has the probabilities of some probe pairs by which to check the outcome.
"""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._data.pairs import LayerPairs
from .archive import (
    Archive,
    decoded,
    encoded,
    put_context,
    put_learner,
    read_context,
    read_learner,
    read_views,
    require,
    require_below,
)
from .calibration import Curve
from .candidates import Candidates
from .features import Constants, LayerContext, NetworkView, Recipe
from .fitted import ASSUMPTIONS, Calibrated, Fitted
from .gaps import NON_EDGE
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


def _put_calibrated(archive: Archive, folder: str, calibrated: Calibrated) -> dict[str, float]:
    put_learner(archive, folder, calibrated.learner)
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
        read_learner(archive, folder, n_features, intercept), curve, float(level_error)
    )
