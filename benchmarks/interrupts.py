"""How soon a process ends after Ctrl-C, at many moments of each long call (POSIX)."""

import signal
import subprocess
import sys
import time

import numpy as np

from .report import header, machine, row

_SCRIPT = """
import nx_multilayer_recon as nxm
M = nxm.planted_matrices(100_000, 5, 5, mean_degree=4, directed=True, seed=0)
print(flush=True)
nxm.{call}, seed=0, n_jobs={n_jobs})
"""
CALLS = (
    "fit_nntuck(M", "layer_dependence(M", "top_links(M, 100, layer=0", "reconstruct_layer(M, 0",
    "group_layers(M", "select_nntuck(M",
)  # fmt: skip


def delay(call: str, n_jobs: int, after: float) -> float:
    command = [sys.executable, "-c", _SCRIPT.format(call=call, n_jobs=n_jobs)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.readline()
        time.sleep(after)
        began = time.perf_counter()
        process.send_signal(signal.SIGINT)
        return time.perf_counter() - began if process.wait() else np.nan


if __name__ == "__main__":
    print(machine())
    header("Two million edges: the longest wait after Ctrl-C", "Call", "One thread", "Two threads")
    for call in CALLS:
        waits = ([delay(call, n, after / n) for after in (0.7, 2, 5, 9)] for n in (1, 2))
        row(f"`{call.partition('(')[0]}`", *(f"{np.nanmax(found):.1f} s" for found in waits))
