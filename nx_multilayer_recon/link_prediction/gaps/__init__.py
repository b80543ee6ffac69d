"""The kinds of gap that a link model can fill, and how each makes examples to learn from.

A model learns by making more gaps like the real one, where it knows the answer. So each module here
turns a network into a `Gap`: rounds that hide something, a recipe of features, and the assumption
under which that is like the real gap. `training.train_models` does the rest.

To add a kind, write a function that returns its `Gap`, and let `fit._gaps_of` choose it. If it
rests on a new assumption, enter that in `kinds.KINDS` too. The module `tested` is no kind: it
adds a screen's results to a gap.
"""

from .gap import FEWEST_EDGES, NON_EDGE, UNKNOWN_NODE, UNKNOWN_PAIR, Gap, can_teach, n_folds

__all__ = [
    "FEWEST_EDGES",
    "NON_EDGE",
    "UNKNOWN_NODE",
    "UNKNOWN_PAIR",
    "Gap",
    "can_teach",
    "n_folds",
]
