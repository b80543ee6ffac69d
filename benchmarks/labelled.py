"""Networks whose nodes have known groups, taken as undirected and 0/1, without loops."""

from functools import cache

import numpy as np
from scipy import sparse
from scipy.io import loadmat

from .networks import DATA

FILES = {
    "aucs": "aucs",
    "dkpol": "dkpol",
    "BBC": "BBC4view_685",
    "UCI": "UCI_mfeat",
    "cora": "cora",
}
NAMES = *FILES, "contacts", "aminer"


def plain(matrix) -> sparse.csr_array:
    matrix = sparse.csr_array(matrix != 0, dtype=float)
    upper = sparse.triu(matrix + matrix.T, 1).sign()
    return sparse.csr_array(upper + upper.T)


@cache
def labelled(name: str) -> tuple[list[sparse.csr_array], np.ndarray]:
    """Return the layers, and each node's group."""
    if name == "contacts":
        return contacts_by_day()
    if name == "aminer":
        folder = DATA / "labelled" / name
        layers = [sparse.load_npz(folder / f"{layer}.npz") for layer in ("pap", "prp")]
        return list(map(plain, layers)), np.load(folder / "labels.npy").astype(int)
    stored = loadmat(DATA / "labelled" / f"{FILES[name]}.mat", spmatrix=False)
    groups = sparse.csr_array(stored["labels"]).toarray().ravel().astype(int)
    return list(map(plain, stored["W_cell"].ravel())), groups


def contacts_by_day() -> tuple[list[sparse.csr_array], np.ndarray]:
    rows = np.loadtxt(DATA / "contacts" / "thiers_2012.csv", str)
    pupils, ends = np.unique(rows[:, 1:3], return_inverse=True)
    groups = np.zeros(len(pupils), int)
    groups[ends] = np.unique(rows[:, 3:5], return_inverse=True)[1]
    day = rows[:, 0].astype(int) // 86_400
    layers = [
        sparse.csr_array((np.ones(np.sum(day == d)), ends[day == d].T), shape=(len(pupils),) * 2)
        for d in np.unique(day)
    ]
    return list(map(plain, layers)), groups
