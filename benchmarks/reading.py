"""Reading beside 0.3.0 and NetworkX in one run, and the cost of files with huge claims."""

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

import nx_multilayer_recon as nxm

from .measuring import in_fresh_process, seconds
from .networks import DATA
from .released import released_python, under
from .report import header, parser, row

FILES: dict[str, dict[str, Any]] = {
    "malaria/HVR_?.txt": {},
    "fao": {"directed": True},
    "arxiv": {},
    "krackhardt": {},
    "mpx/aucs.mpx": {},
    "muxviz/StarWars": {},
    "netzschleuder/eu_airlines_edges.csv": {},
    "multitensor/with_prefix.dat": {},
    "villages/vil1_edges.csv": {"directed": True},
    "triples/wn18rr/train.txt": {"source": 0, "layer": 1, "target": 2, "directed": True},
    "huri/maps.tsv": {"source": 0, "target": 1, "layers": ["in_HuRI", "in_Rolland"]},
}


def seconds_to_read(name: str) -> float:
    return seconds(lambda: nxm.read_network(DATA / name, **FILES[name]), repeats=9)


def speed() -> None:
    header("Milliseconds to read", "File", "0.3.0", "Today", "Ratio")
    for name in FILES:
        then, now = (
            under(python, seconds_to_read, name) for python in (released_python(), sys.executable)
        )
        row(name, f"{1000 * then:.0f}", f"{1000 * now:.0f}", f"{now / then:.2f}")


def outcome(path: Path) -> tuple[str, float]:
    began = time.perf_counter()
    try:
        found = nxm.read_network(path).describe()
    except nxm.FileFormatError:
        found = "refused"
    return found, time.perf_counter() - began


def boasts() -> None:
    import openpyxl
    from scipy import io, sparse

    header("Small files with large claims", "File", "Result", "Seconds", "GiB")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        book = openpyxl.Workbook()
        for cells in [["from", "to", "layer"], *([i, i + 1, "x"] for i in range(200))]:
            book.active.append(cells)
        book.active["XFD1"] = "stray"
        book.save(folder / "stray_cell.xlsx")
        for n in (100_000, 10_000_000):
            (folder / f"{n}_vertices.net").write_text(f"*Vertices {n}\n*Arcs\n1 2\n")
        np.save(folder / "empty_layers.npy", np.zeros((10**8, 0, 0)))
        io.savemat(
            folder / "20_million.mat",
            {"A": sparse.csc_array((20_000_000,) * 2)},
            do_compression=True,
        )
        for path in sorted(folder.iterdir()):
            (found, taken), peak = in_fresh_process(outcome, path)
            row(path.name, found, f"{taken:.2f}", f"{peak:.2f}")


def write_log(path: Path, n_events: int, n_pairs: int, as_dates: bool) -> None:
    """Write 30 days of events among 2,000 nodes, on pairs that are drawn from `n_pairs`."""
    rng = np.random.default_rng(0)
    pairs = rng.integers(2000, size=(n_pairs, 2))[rng.integers(n_pairs, size=n_events)]
    times = 1_704_067_200 + np.sort(rng.integers(30 * 86_400, size=n_events))
    written = times.astype("datetime64[s]").astype(str) if as_dates else times
    with path.open("w") as file:
        file.writelines(map("{},{},{}\n".format, *pairs.T.tolist(), written.tolist()))


def read_log(path: Path, reader: str) -> tuple[float, int]:
    """Return the CPU seconds and the number of edges."""
    began = time.process_time()
    network: Any
    if reader == "ours":
        network = nxm.read_network(path, source=0, target=1, time=2, every="day", directed=True)
    else:
        data: Any = [("time", str)] if reader == "with times" else False
        network = nx.read_edgelist(
            path, delimiter=",", nodetype=int, data=data, create_using=nx.DiGraph
        )
    return time.process_time() - began, network.number_of_edges()


def events() -> None:
    header(
        "A log cut into days: CPU time over that of nx.read_edgelist",
        *("Events", "Times", "Edges", "Seconds", "Ratio", "Ratio to data=False", "GiB"),
    )
    logs = (
        (1_000_000, 5000, False),
        (5_000_000, 5000, False),
        (5_000_000, 5000, True),
        (5_000_000, 100_000, False),
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log.csv")
        for n_events, n_pairs, as_dates in logs:
            write_log(path, n_events, n_pairs, as_dates)
            (ours, n_edges), peak = in_fresh_process(read_log, path, "ours")
            ratios = (f"{ours / read_log(path, kind)[0]:.2f}" for kind in ("with times", "bare"))
            kind = "ISO" if as_dates else "Unix"
            row(f"{n_events:,}", kind, f"{n_edges:,}", f"{ours:.1f}", *ratios, f"{peak:.2f}")


PARTS = {"speed": speed, "boasts": boasts, "events": events}

if __name__ == "__main__":
    from . import reading  # other processes must find the functions under the module's own name

    for part in parser(__doc__, PARTS).parse_args().parts:
        reading.PARTS[part]()
