"""Which links is a layer missing, and how well does a predictor find them?"""

from .baselines import layer_overlap_index, multiplex_adamic_adar_index
from .evaluation import evaluate_link_prediction
from .fit import LinkScores, fit_link_model, predict_links
from .model import LinkModel
from .scorecards import Comparison, Evaluation
from .storage import load_link_model
from .top import top_links

__all__ = [
    "Comparison",
    "Evaluation",
    "LinkModel",
    "LinkScores",
    "evaluate_link_prediction",
    "fit_link_model",
    "layer_overlap_index",
    "load_link_model",
    "multiplex_adamic_adar_index",
    "predict_links",
    "top_links",
]
