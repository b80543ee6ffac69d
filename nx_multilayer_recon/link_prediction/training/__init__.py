"""Examples to learn from, for each kind of gap, and the learners that they give.

One design serves all: a `Round` hides something in a network, the features are computed on what is
left, and a learner tells the hidden edges from non-edges.
"""
