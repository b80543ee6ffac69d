"""Which links is a layer missing, and how well does a predictor find them?"""

from .baselines import l3_index, layer_overlap_index, multiplex_adamic_adar_index
from .evaluation import Comparison, Evaluation, evaluate_link_prediction
from .fit import LinkScores, fit_forecast, fit_link_model, fit_link_models, predict_links
from .model import LinkModel
from .models import LinkModels, load_link_model
from .top import top_links

__all__ = [
    "Comparison",
    "Evaluation",
    "LinkModel",
    "LinkModels",
    "LinkScores",
    "evaluate_link_prediction",
    "fit_forecast",
    "fit_link_model",
    "fit_link_models",
    "l3_index",
    "layer_overlap_index",
    "load_link_model",
    "multiplex_adamic_adar_index",
    "predict_links",
    "top_links",
]
