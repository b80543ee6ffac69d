"""Which features a model uses, and every constant that their values depend on.

A saved model stores its recipe, so that retuning a default here cannot change what it predicts.
"""

from dataclasses import dataclass

from ..walks import Pruning


@dataclass(frozen=True)
class Constants:
    smoothing: float = 0.2  # the weight that a layer gets although it shares no edge
    restart: float = 0.2  # of a random walk, at each step
    pruning: Pruning = Pruning()  # noqa: RUF009 (it is frozen)
    merged_walk_work: float = 3e6  # in place of that of `pruning`, as one walk serves all layers
    most_regressed_layers: int = 200
    vote_ridge: float = 0.5  # as a share of a layer's edges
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
