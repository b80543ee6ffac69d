"""Whole jobs beside 0.1.0, in one run. Each is timed in a fresh process."""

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
)


def _seconds(python: str, name: str, n_threads: int) -> float:
    if name in COMMANDS:
        return under(python, seconds_of_command, COMMANDS[name], n_threads)
    return under(python, seconds_of_call, name, n_threads)


def released(only: str) -> None:
    columns = "0.1.0", "Today", "Ratio"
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
    if only in "The command, FAO":
        weighted = under(sys.executable, seconds_of_command, [*COMMANDS[name], "--weighted"], 2)
        row(
            f"{name}, `--weighted`",
            "",
            "",
            "",
            "as above",
            duration(weighted),
            f"{then / weighted:.1f}",
            "",
        )
    means = (f"{statistics.geometric_mean(found):.1f}" for found in ratios.values())
    row("Geometric mean", "", "", next(means), "", "", next(means), "")


def new(only: str) -> None:
    header("Functions that 0.1.0 lacks", "Job", "One thread", "Two threads")
    for name in (name for name in NEW_JOBS if only in name):
        row(name, *(duration(_seconds(sys.executable, name, n)) for n in (1, 2)))


def million(only: str) -> None:
    header(
        "A million nodes, on two threads",
        "Job",
        "Time",
        "Of 0.1.0's two starts",
        "Peak memory",
        "Result",
    )
    first = released_python(), "fit_nntuck", {"n_communities": 5, "n_init": 2}
    today = ("fit_nntuck", {}), ("layer_dependence", {}), ("top_links", {"n": 100, "layer": 0})
    times = []
    for python, function, keywords in (
        first,
        *((sys.executable, *job) for job in today if only in job[0]),
    ):
        result, taken, peak = under(python, on_a_million_nodes, function, keywords)
        times.append(taken)
        label = f"`{function}`" + " of 0.1.0, K=5, two starts" * (python != sys.executable)
        row(label, duration(taken), f"{taken / times[0]:.2f}", f"{peak:.1f} GiB", result)


PARTS = {"released": released, "new": new, "million": million}

if __name__ == "__main__":
    options = parser(__doc__, PARTS)
    options.add_argument("--only", default="", help="a part of the names of the jobs to run")
    arguments = options.parse_args()
    print(machine())
    for python in (released_python(), sys.executable):
        under(python, compile_all)
    for part in arguments.parts:
        PARTS[part](arguments.only)
