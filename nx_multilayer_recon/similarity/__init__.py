"""Which layers are alike?"""

from .compare import LayerSimilarity, layer_similarity
from .fingerprints import Fingerprint, simhash, simhash_similarity

__all__ = ["Fingerprint", "LayerSimilarity", "layer_similarity", "simhash", "simhash_similarity"]
