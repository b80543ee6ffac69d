"""Whole jobs beside 0.3.0, in one run. Each is timed in a fresh process."""

import statistics
import sys

from .released import released_python, under
from .report import duration, header, machine, parser, row
from .workloads import (
    COMMANDS,
    JOBS,
    NEW_JOBS,
    compile_all,
    on_a_million_nodes,
    seconds_of_call,
    seconds_of_command,
    seconds_of_thin_layers,
)


def _seconds(python: str, name: str, n_threads: int) -> float:
    if name in COMMANDS:
        return under(python, seconds_of_command, COMMANDS[name], n_threads)
    return under(python, seconds_of_call, name, n_threads)


def released(only: str) -> None:
    columns = "0.3.0", "Today", "Ratio"
    header("On one thread, and on two", "Job", *columns, *columns, "One / two threads")
    ratios: dict[int, list[float]] = {1: [], 2: []}
    for name in (name for name in (*JOBS, *COMMANDS) if only in name):
        cells, today = [], {}
        for n in ratios:
            then, today[n] = (
                _seconds(python, name, n) for python in (released_python(), sys.executable)
            )
            ratios[n].append(then / today[n])
            cells += [duration(then), duration(today[n]), f"{ratios[n][-1]:.1f}"]
        row(name, *cells, f"{today[1] / today[2]:.2f}")
    means = (f"{statistics.geometric_mean(found):.1f}" for found in ratios.values())
    row("Geometric mean", "", "", next(means), "", "", next(means), "")


def new(only: str) -> None:
    header("Further functions", "Job", "One thread", "Two threads")
    for name in (name for name in NEW_JOBS if only in name):
        row(name, *(duration(_seconds(sys.executable, name, n)) for n in (1, 2)))


def million(only: str) -> None:
    header("A million nodes, on two threads", "Job", "Version", "Time", "Peak memory", "Result")
    jobs = {"fit_nntuck": {}, "layer_dependence": {}, "top_links": {"n": 100, "layer": 0}}
    for function in (name for name in jobs if only in name):
        for version, python in (("today", sys.executable), ("0.3.0", released_python())):
            result, taken, peak = under(python, on_a_million_nodes, function, jobs[function])
            row(f"`{function}`", version, duration(taken), f"{peak:.1f} GiB", result)


def thin(only: str) -> None:
    columns = "Version", "Nodes", "30 layers", "300 layers", "Ratio"
    header("The verdict on layers of ten edges", *columns)
    for version, python in (("today", sys.executable), ("0.3.0", released_python())):
        for n_nodes in (100, 300, 1000):
            few, many = (under(python, seconds_of_thin_layers, n, n_nodes) for n in (30, 300))
            row(version, n_nodes, duration(few), duration(many), f"{many / few:.0f}")


PARTS = {"released": released, "new": new, "million": million, "thin": thin}

if __name__ == "__main__":
    options = parser(__doc__, PARTS)
    options.add_argument("--only", default="", help="a part of the names of the jobs to run")
    arguments = options.parse_args()
    print(machine())
    for python in (released_python(), sys.executable):
        under(python, compile_all)
    for part in arguments.parts:
        PARTS[part](arguments.only)
