"""Which nodes belong together, across layers and through time?"""

from .modularity import multilayer_modularity

__all__ = ["multilayer_modularity"]
