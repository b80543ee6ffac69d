"""Everyday descriptions of a multilayer network: its layers, its nodes, and its supra-graph."""

from .layers import describe_layers
from .nodes import layer_degrees, layer_relevance, participation_coefficient
from .supra import multiplex_pagerank, supra_adjacency_matrix

__all__ = [
    "describe_layers",
    "layer_degrees",
    "layer_relevance",
    "multiplex_pagerank",
    "participation_coefficient",
    "supra_adjacency_matrix",
]
