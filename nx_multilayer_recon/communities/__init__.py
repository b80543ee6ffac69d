"""Which nodes belong together, across layers and through time?"""

from .find import find_communities
from .modularity import multilayer_modularity
from .result import Communities

__all__ = ["Communities", "find_communities", "multilayer_modularity"]
