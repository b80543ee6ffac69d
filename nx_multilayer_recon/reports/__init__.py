"""One network from many reports of it."""

from .consensus import Consensus, consensus

__all__ = ["Consensus", "consensus"]
