"""Which links is a layer missing, and how well does a predictor find them?"""

from .baselines import layer_overlap_index, multiplex_adamic_adar_index
from .evaluation import Comparison, Evaluation, evaluate_link_prediction
from .stack import LinkScores, predict_links
from .top import top_links

__all__ = [
    "Comparison",
    "Evaluation",
    "LinkScores",
    "evaluate_link_prediction",
    "layer_overlap_index",
    "multiplex_adamic_adar_index",
    "predict_links",
    "top_links",
]
