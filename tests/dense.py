"""The models as plain dense formulas: the reference that the kernels must follow.

A is the (L, N, N) array of counts, symmetric if undirected. `seen` has the same shape, with 1 on
the observed entries and 0 on the others and on the diagonal.
"""

import numpy as np


def rng(seed=0):
    return np.random.default_rng(seed)


def cores(Y, G):
    return G if Y is None else np.einsum("lc,ckm->lkm", Y, G)


def rates(U, V, Y, G):
    return U @ cores(Y, G) @ V.T


def ratio(above, below):
    return np.divide(above, below, out=np.zeros(np.broadcast(above, below).shape), where=below > 0)


def log_likelihood(A, seen, rate, directed):
    terms = A * np.log(np.where(A * seen > 0, rate, 1)) - rate
    return (terms * seen).sum() / (1 if directed else 2)


def nntuck_step(A, seen, U, V, Y, G, *, directed, update_Y):
    """Take one E step, and then maximise over U, V, Y and G in turn."""
    W = cores(Y, G)
    R = ratio(A * seen, rates(U, V, Y, G))
    data_U = (R @ V @ W.mT).sum(axis=0)
    data_V = (R.mT @ U @ W).sum(axis=0)
    data_W = U.T @ R @ V
    if directed:
        U = U * ratio(data_U, (seen @ V @ W.mT).sum(axis=0))
        V = V * ratio(data_V, (seen.mT @ U @ W).sum(axis=0))
    else:
        U = V = U.copy()
        for i in range(len(U)):
            U[i] *= ratio(data_U[i], np.einsum("lm,lkm->k", seen[:, i] @ U, W))
    model_W = U.T @ seen @ V
    if Y is None:
        return U, V, Y, G * ratio(data_W, model_W)
    data_G = np.einsum("lc,lkm->ckm", Y, data_W)
    if update_Y:
        Y = Y * ratio(np.einsum("ckm,lkm->lc", G, data_W), np.einsum("ckm,lkm->lc", G, model_W))
    return U, V, Y, G * ratio(data_G, np.einsum("lc,lkm->ckm", Y, model_W))


def map_step(X, B, s, t, w):
    """Take one EM step on ``sum X log E - B E``. X and B are N x N, with empty diagonals."""
    parts = s[:, None, :] * t[None, :, :] * w
    Xq = X[:, :, None] * ratio(parts, parts.sum(axis=2, keepdims=True))
    s = ratio(Xq.sum(axis=1), B @ t * w)
    t = ratio(Xq.sum(axis=0), B.T @ s * w)
    w = ratio(Xq.sum(axis=(0, 1)), np.einsum("ij,iz,jz->z", B, s, t))
    return s, t, w


def random_counts(n_layers, n_nodes, directed, seed, mean=0.4):
    A = np.random.default_rng(seed).poisson(mean, (n_layers, n_nodes, n_nodes)).astype(float)
    A *= 1 - np.eye(n_nodes)
    return A if directed else np.triu(A) + np.triu(A).mT
