"""Print the seconds that one iteration of probinet's MTCOV takes on a saved tensor.

`speed.py` runs this with the Python of an environment that has probinet. With gamma=0, MTCOV is
our independent model. Start-up is cancelled by taking the difference between two fits.
"""

import logging
import sys
import time

import numpy as np
from probinet.models.classes import GraphData
from probinet.models.mtcov import MTCOV
from sparse import COO

logging.disable()  # it warns of every fit that stops early
saved = np.load(sys.argv[1])
n_nodes = int(saved["shape"][1])
data = GraphData(
    adjacency_tensor=COO(saved["coordinates"], saved["counts"], shape=tuple(saved["shape"])),
    nodes=list(range(n_nodes)),
    design_matrix=np.ones((n_nodes, 1)),
)


def seconds_for(n_iterations: int) -> float:
    model = MTCOV(max_iter=n_iterations, convergence_tol=0, decision=10**6)
    began = time.perf_counter()
    model.fit(
        data,
        gamma=0.0,
        K=5,
        undirected=not saved["directed"],
        out_inference=False,
        rng=np.random.default_rng(0),
    )
    return time.perf_counter() - began


seconds_for(1)
print((min(seconds_for(30), seconds_for(30)) - min(seconds_for(10), seconds_for(10))) / 20)
