"""Which layers are alike?"""

from .fingerprints import Fingerprint, simhash, simhash_similarity
from .measures import LayerSimilarity, layer_similarity

__all__ = ["Fingerprint", "LayerSimilarity", "layer_similarity", "simhash", "simhash_similarity"]
