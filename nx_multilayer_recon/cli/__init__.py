"""The ``nx-multilayer`` command."""

from .command import main

__all__ = ["main"]
