"""Link models as one file of plain arrays. docs/formats.md describes it.

Features are computed again on loading. So the file names them, holds every constant that they
depend on, and has the probabilities of some probe pairs by which to check the outcome.
"""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from .._data.mask import Mask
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
from .calibration import Calibrated, Curve, Share
from .candidates import Candidates
from .features import LayerContext, NetworkView, Recipe
from .features.retired import CONSTANTS_OF_FORMAT_1, FAMILIES_OF_FORMAT_1
from .gaps import NON_EDGE
from .gaps.kinds import KINDS, MISSING_LINKS

if TYPE_CHECKING:
    from .model import LinkModel

FORMAT = "nx_multilayer_recon link model"
VERSION = 3

Probe = tuple[np.ndarray, np.ndarray]  # 2 x n pairs, and their probabilities


def save_models(
    models: Sequence["LinkModel"], path: str | os.PathLike[str], is_collection: bool
) -> None:
    archive = Archive({"format": FORMAT, "version": VERSION, "is_collection": is_collection})
    archive.put_entries(models[0]._context.network.weighted)
    archive.header["models"] = []
    for number, model in enumerate(models):
        own = model._candidates
        masks = own.pairs.mask, own.unknown, own.impossible, own.absent, own.found
        share = model._share
        archive.header["models"].append(
            put_context(archive, model._context)
            | {
                "masks": list(map(archive.put_mask, masks)),
                "regime": model._kind.name,
                "weight": encoded(model._weight),
                "missing_share": share.value,
                "missing_share_error": share.error if math.isfinite(share.error) else None,
                "missing_share_bound": share.bound,
                "importance": model.features,
                "kinds": {
                    kind: _put_calibrated(archive, f"model {number}/{kind}", each)
                    for kind, each in model._by_pairs.items()
                },
            }
        )
        ends = own.probe_pairs()
        scored = replace(model) if is_collection else model  # a copy lets its features go
        archive.put(f"model {number}/probe", ends=ends, probabilities=scored._probabilities(*ends))
    archive.write(path)


def read_models(archive: Archive) -> Iterator[tuple[dict[str, Any], Probe | None]]:
    """Yield the fields of each `LinkModel`, and the pairs by which to check it."""
    if archive.header["version"] == 1:
        yield _read_format_1(archive), None
        return
    views = read_views(archive)
    for number, stated in enumerate(archive.header["models"]):
        context = read_context(views, stated)
        tensor = context.network.weighted
        own_mask, *others = map(archive.mask, stated["masks"])
        masks = (*tensor.masks[: context.layer], own_mask, *tensor.masks[context.layer + 1 :])
        pairs = LayerPairs(replace(tensor, masks=masks), context.layer)
        by_pairs = {
            kind: _read_calibrated(
                archive, f"model {number}/{kind}", len(context.recipe.names or ()), **numbers
            )
            for kind, numbers in stated["kinds"].items()
        }
        fields = _fields(context, pairs, others, by_pairs, stated)
        fields |= {"_kind": KINDS[stated["regime"]], "_weight": decoded(stated["weight"])}
        ends = archive.numbers(f"model {number}/probe/ends")
        require_below(tensor.n_nodes, ends)
        yield fields, (ends, archive.numbers(f"model {number}/probe/probabilities", ends.shape[1:]))


def _read_format_1(archive: Archive) -> dict[str, Any]:
    header = archive.header
    setting = header["setting"]
    layer = setting["layer"]
    tensor = archive.tensor(header["masks"][:-3])
    require_below(tensor.n_layers, np.array([layer, *setting["closest"]]))
    fitted = {f"{layer}/{name}": archive.numbers(f"factors/{name}") for name in header["factors"]}
    recipe = Recipe(
        families=FAMILIES_OF_FORMAT_1 if header["importance"] else ("fixed rule",),
        names=tuple(header["features"]),
        closest=tuple(setting["closest"]),
        has_weights=setting["has_weights"],
        constants=CONSTANTS_OF_FORMAT_1,
    )
    require(len(fitted) == (2 if header["importance"] else 0))
    context = LayerContext(NetworkView(tensor, setting["seed"], fitted), layer, recipe)
    pairs = LayerPairs(tensor, layer)
    level_error = max(pairs.n_edges, 1) ** -0.5
    by_pairs = {
        kind: _read_calibrated(archive, kind, len(header["features"]), 0.0, level_error)
        for kind in header["kinds"]
    }
    masks = list(map(archive.mask, header["masks"][-3:]))
    fields = _fields(context, pairs, masks, by_pairs, header)
    return fields | {"_kind": MISSING_LINKS, "_weight": "weight" if recipe.has_weights else None}


def _fields(
    context: LayerContext,
    pairs: LayerPairs,
    masks: list[Mask],
    by_pairs: dict[str, Calibrated],
    stated: dict[str, Any],
) -> dict[str, Any]:
    """Before format 3 nothing was found by tests, and a share was of unknown origin."""
    unknown, impossible, absent, found = [*masks, Mask.empty(pairs.tensor.n_nodes)][:4]
    error = stated.get("missing_share_error")
    share = Share(
        stated["missing_share"], math.inf if error is None else error, stated["missing_share_bound"]
    )
    require(NON_EDGE in by_pairs and 0 < share.value <= 1 and 0 <= share.bound <= 1)
    return {
        "_context": context,
        "_candidates": Candidates(pairs, unknown, impossible, absent, found),
        "_by_pairs": by_pairs,
        "_share": share,
        "_importance": dict(stated["importance"]),
    }


def _put_calibrated(archive: Archive, folder: str, calibrated: Calibrated) -> dict[str, float]:
    put_learner(archive, folder, calibrated.learner)
    archive.put(f"{folder}/curve", **calibrated.curve._asdict())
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
