"""Real networks by name, fetched from their authors' repositories."""

from .fetch import load, names

__all__ = ["load", "names"]
