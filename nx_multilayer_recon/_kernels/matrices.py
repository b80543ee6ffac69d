"""Arithmetic on K x K matrices whose rows are padded, or on diagonal ones as a single row."""

import numpy as np

from .jit import helper
from .vectors import add_scaled, assign, dot


@helper
def add_matrix(out: np.ndarray, scale: float, matrix: np.ndarray) -> None:
    for k in range(len(out)):
        add_scaled(out[k], scale, matrix[k])


@helper
def inner(A: np.ndarray, B: np.ndarray) -> float:
    total = 0.0
    for k in range(len(A)):
        total += dot(A[k], B[k])
    return total


@helper
def transpose(out: np.ndarray, W: np.ndarray) -> None:
    for layer in range(len(W)):
        assign(out[layer, 0], W[layer, 0])  # all there is of a diagonal matrix
        for k in range(W.shape[1]):
            for m in range(W.shape[1]):
                out[layer, k, m] = W[layer, m, k]


@helper
def symmetrise(W: np.ndarray, scale: float) -> None:
    for layer in range(len(W)):
        for k in range(W.shape[1]):
            for m in range(k + 1):
                W[layer, k, m] = W[layer, m, k] = scale * (W[layer, k, m] + W[layer, m, k])
