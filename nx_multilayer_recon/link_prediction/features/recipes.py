"""Which features each kind of fit uses, and every constant that their values depend on.

A saved model stores its recipe, so that retuning a default here cannot change what it predicts.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..._data.tensor import Tensor
from ...similarity.overlap import overlap_weights
from ..walks import Pruning


@dataclass(frozen=True)
class Constants:
    smoothing: float = 0.2  # the weight that a layer gets although it shares no edge
    restart: float = 0.2  # of a random walk, at each step
    pruning: Pruning = Pruning()  # noqa: RUF009 (it is frozen)
    merged_walk_work: float = 3e6  # in place of that of `pruning`, as one walk serves all layers
    attribute_bins: int = 10
    profile_ridge: float = 25.0  # times the root of a profile's mean length
    largest_dense_profiles: int = 600  # nodes
    profile_rank: int = 160
    profile_margin: float = 3.0  # the least ratio of the ridge to the last eigenvalue that is kept
    profile_pairs_per_entry: float = 60.0  # beyond that, the hubs' columns are left out
    n_rules: int = 64
    paths_per_edge: float = 300.0  # that all rules of a layer may have together
    judged_share: float = 1.0  # of those paths, on which the candidate rules are judged
    effect_ridge: float = 1.0  # edges of average weight that each node is taken to have besides
    decays: tuple[float, ...] = (0.15, 0.5, 0.8, 1.0)  # what is left of an edge a slice later


@dataclass(frozen=True)
class Recipe:
    """Layers are given by position, so another network's must be put in the same order."""

    families: tuple[str, ...]
    names: tuple[str, ...] | None = None  # of the features to use; by default all that help
    closest: tuple[int, ...] = ()  # other layers, the most similar first
    has_weights: bool = False  # in the whole network, so that all folds have the same features
    n_relations: int = 1  # in each wave of a forecast
    relation: int = 0  # the one that is forecast
    times: tuple[float, ...] = ()  # of each wave and then of the target, in usual steps
    constants: Constants = Constants()


# The families, as the ablation benchmark chose them.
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
