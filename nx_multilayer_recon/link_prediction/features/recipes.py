"""The families of features for each kind of fit, as the ablation benchmark chose them."""

from dataclasses import replace

import numpy as np

from ..._data.tensor import Tensor
from ...similarity.overlap import overlap_weights
from ..walks import Pruning
from .recipe import Constants, Recipe

ONE_LAYER = (
    "votes", "degrees", "common neighbours", "directed paths", "short walk in the layer",
    "walk mostly in the layer", "walk in all layers", "profiles", "typed paths", "MAP",
    "attributes",
)  # fmt: skip
# These cost each layer little beyond what all share.
ALL_LAYERS = (
    "votes", "confident votes", "degrees", "layer shape", "common neighbours",
    "short walk in the layer", "merged walk", "profiles", "typed paths", "attributes",
)  # fmt: skip
EMPTY_LAYER = "multiplexity", "activity", "merged walk", "attributes"
STAND_INS = "multiplexity", "merged walk", "attributes"  # they would reward knowing the nodes
NEXT_SLICE = "recency", "fixed rule", "attributes"
FIXED_RULE = Recipe(("fixed rule",))

_N_CLOSEST = 10
_MOST_NAMED = 16
# Past these sizes, a family would cost more memory than the network itself.
_MOST_NODES_FOR_PROFILES = 100_000
_MOST_STEP_TYPES = 20_000_000  # nodes times layers
_MOST_ENTRIES_FOR_PATHS = 2_000_000
_MOST_ENTRIES_FOR_FINE_PROFILES = 250_000
_COARSEST_PROFILES = 0.25
_JUDGED_IN_FOLDS = 1 / 3
_SHARED = Constants(
    largest_dense_profiles=2500, merged_walk_work=1e8, pruning=Pruning(exact_work=1e7, work=1e6)
)


def one_layer(tensor: Tensor, layer: int) -> Recipe:
    closest = closest_layers(tensor, layer, _N_CLOSEST)
    # Without direction, the walks across layers say all that typed paths would.
    families = tuple(name for name in ONE_LAYER if tensor.directed or name != "typed paths")
    if tensor.layer_is_directed[layer]:  # which tell a layer that mirrors this one from the rest
        families += ("confident votes",)
    return Recipe(
        _affordable(families, tensor),
        closest=closest,
        has_weights=tensor.is_weighted,
        constants=_with_affordable_profiles(Constants(judged_share=_JUDGED_IN_FOLDS), tensor),
    )


def all_layers(tensor: Tensor) -> Recipe:
    return Recipe(
        _affordable(ALL_LAYERS, tensor), has_weights=tensor.is_weighted, constants=_SHARED
    )


def empty_layer(tensor: Tensor) -> Recipe:
    return Recipe(EMPTY_LAYER, has_weights=tensor.is_weighted)


def from_stand_ins(tensor: Tensor) -> Recipe:
    return Recipe(STAND_INS, has_weights=tensor.is_weighted)


def with_named_layers(recipe: Recipe, example: Tensor, layer: int) -> Recipe:
    """Add what only networks with the same layers can teach: what each of those says."""
    closest = closest_layers(example, layer, _MOST_NAMED)
    return replace(recipe, families=(*recipe.families, "named layers"), closest=closest)


def closest_layers(tensor: Tensor, layer: int, n: int) -> tuple[int, ...]:
    order = np.argsort(-overlap_weights(tensor, layer), kind="stable")
    return tuple(order[order != layer][:n].tolist())


def _affordable(families: tuple[str, ...], tensor: Tensor) -> tuple[str, ...]:
    left_out = set()
    if tensor.n_nodes > _MOST_NODES_FOR_PROFILES:
        left_out.add("profiles")
    if (
        tensor.n_nodes * tensor.n_layers > _MOST_STEP_TYPES
        or len(tensor.counts) > _MOST_ENTRIES_FOR_PATHS
    ):
        left_out |= {"profiles", "typed paths"}
    return tuple(family for family in families if family not in left_out)


def _with_affordable_profiles(constants: Constants, tensor: Tensor) -> Constants:
    """Approximate the profiles more coarsely where they would take most of a fit's time."""
    share = _MOST_ENTRIES_FOR_FINE_PROFILES / max(len(tensor.counts), 1)
    share = float(np.clip(share, _COARSEST_PROFILES, 1))
    return replace(
        constants,
        profile_rank=round(share * constants.profile_rank),
        profile_pairs_per_entry=share * constants.profile_pairs_per_entry,
    )
