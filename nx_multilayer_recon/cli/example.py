"""The generated survey that the command analyses when it is given no file."""

import networkx as nx
import numpy as np

from ..graph import MultilayerGraph

STORY = (
    "It is a survey of an imaginary institute, with three teams: lab, field and office. People "
    "mostly ask advice of those they work with, and do sport with those they have lunch with. The "
    "survey missed a fifth of the ties of work."
)

_TEAMS = "lab", "field", "office"
_TEAM_SIZE = 24
# The chance of a tie, by the two people's teams. The lab works with the field, and the office
# has friends everywhere.
_COLLEAGUES = [[0.3, 0.1, 0.005], [0.1, 0.3, 0.005], [0.005, 0.005, 0.25]]
_FRIENDS = [[0.25, 0.005, 0.07], [0.005, 0.25, 0.07], [0.07, 0.07, 0.25]]
_STRAY = 0.003  # the chance that a question finds a tie between any other two people


def generated_survey(directed: bool) -> MultilayerGraph:
    """Draw colleagues and friends from two block models, and let two questions sample each."""
    rng = np.random.default_rng(0)
    people = [f"{team}-{number:02}" for team in _TEAMS for number in range(1, _TEAM_SIZE + 1)]
    team = np.repeat(np.arange(len(_TEAMS)), _TEAM_SIZE)
    shape = len(people), len(people)
    is_pair = ~np.eye(*shape, dtype=bool) if directed else np.triu(np.ones(shape, bool), 1)

    def ties(chances: list[list[float]]) -> np.ndarray:
        activity = rng.lognormal(0, 0.35, len(people))
        return rng.random(shape) < np.outer(activity, activity) * np.array(chances)[team][:, team]

    def answers(true_ties: np.ndarray, share_named: float) -> nx.Graph:
        is_named = is_pair & (rng.random(shape) < np.where(true_ties, share_named, _STRAY))
        times_a_week = is_named * rng.geometric(0.5, shape)
        kind = nx.DiGraph if directed else nx.Graph
        return nx.from_numpy_array(times_a_week, create_using=kind, nodelist=people)

    colleagues, friends = ties(_COLLEAGUES), ties(_FRIENDS)
    return MultilayerGraph(
        {
            "work": answers(colleagues, 0.8),
            "advice": answers(colleagues, 0.35),
            "lunch": answers(friends, 0.95),
            "sport": answers(friends, 0.35),
        }
    )
