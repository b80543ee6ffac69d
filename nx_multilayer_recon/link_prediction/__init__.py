"""Which links is a layer missing?"""

from .baselines import layer_overlap_index, multiplex_adamic_adar_index
from .stack import LinkScores, predict_links
from .top import top_links

__all__ = [
    "LinkScores",
    "layer_overlap_index",
    "multiplex_adamic_adar_index",
    "predict_links",
    "top_links",
]
