"""How well does a predictor find edges that it has not seen?"""

from .evaluate import evaluate_link_prediction
from .scorecards import Comparison, Evaluation

__all__ = ["Comparison", "Evaluation", "evaluate_link_prediction"]
