"""What every kind of gap gives to training, and the sizes of samples that all of them use."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..._data.pairs import LayerPairs
from ..._data.tensor import Tensor
from ..features import Recipe
from ..learner import train
from ..negatives import Negatives
from .kinds import Kind
from .rounds import Round

# The pairs of a layer that one learner serves.
NON_EDGE = "non-edge"
UNKNOWN_PAIR = "unknown pair"
UNKNOWN_NODE = "unknown node"

USUAL_MISSING_SHARE = 0.2
FEWEST_EDGES = 10  # and non-edges, that can be learned from
MOST_EDGES = 30_000  # that are hidden over all rounds
THIN_LAYER = 1500  # edges: with fewer, hiding a fifth changes the features too much
NEGATIVES_PER_EDGE = 3
LEAST_NEGATIVES = 40_000


class Gap(NamedTuple):
    kind: Kind
    layers: Sequence[int]  # whose links are in question
    recipe: Recipe
    networks: Sequence[Tensor]  # in which the rounds hide things
    rounds: Sequence[Round]  # without any, the recipe's only feature is the score
    pairs: str = NON_EDGE
    learn: Callable[..., Any] = train
    is_pooled: bool = False  # whether each layer gets a correction to the learner of all
    # The share of the edges that a round deletes, so that they pass for non-edges. It is None if
    # the rounds make whole pairs unobserved, as the pairs in question are.
    deleted_share: float | None = None
    blind_rounds: Sequence[Round] = ()  # which also hide all that a screen has found
    # The final features may see more than any round's. Over this `sample` of the open pairs, their
    # probabilities are then made to add up to `total`, or to what the round `as_learned` gives.
    sample: Negatives | None = None
    total: float | None = None
    as_learned: Round | None = None


def n_folds(pairs: LayerPairs) -> int:
    return 10 if pairs.n_edges < THIN_LAYER else 5


def can_teach(pairs: LayerPairs) -> bool:
    return min(pairs.n_edges, pairs.n_non_edges) >= FEWEST_EDGES


def n_negatives(n_edges: int) -> int:
    return max(LEAST_NEGATIVES, NEGATIVES_PER_EDGE * min(n_edges, MOST_EDGES))
