"""Reading beside 0.2.0 in one run, and the cost of files that claim far more than they hold."""

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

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
    header("Milliseconds to read", "File", "0.2.0", "Today", "Ratio")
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


PARTS = {"speed": speed, "boasts": boasts}

if __name__ == "__main__":
    from . import reading  # other processes must find the functions under the module's own name

    for part in parser(__doc__, PARTS).parse_args().parts:
        reading.PARTS[part]()
