"""Whole jobs beside 0.1.0, in one run. Each is timed in a fresh process."""

import statistics
import sys

from .released import released_python, under
from .report import header, machine, parser, row
from .workloads import COMMANDS, JOBS, NEW_JOBS, seconds_of_call, seconds_of_command


def _seconds(python: str, name: str, n_threads: int) -> float:
    if name in COMMANDS:
        return under(python, seconds_of_command, COMMANDS[name], n_threads)
    return under(python, seconds_of_call, name, n_threads)


def _shown(seconds: float) -> str:
    return f"{seconds:.{2 if seconds < 1 else 1}f} s"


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
            cells += [_shown(then), _shown(today[n]), f"{ratios[n][-1]:.1f}"]
        row(name, *cells, f"{today[1] / today[2]:.2f}")
    if only in "The command, FAO":
        weighted = under(sys.executable, seconds_of_command, [*COMMANDS[name], "--weighted"], 2)
        row(
            f"{name}, `--weighted`",
            "",
            "",
            "",
            "as above",
            _shown(weighted),
            f"{then / weighted:.1f}",
            "",
        )
    means = (f"{statistics.geometric_mean(found):.1f}" for found in ratios.values())
    row("Geometric mean", "", "", next(means), "", "", next(means), "")


def new(only: str) -> None:
    header("Functions that 0.1.0 lacks", "Job", "One thread", "Two threads")
    for name in (name for name in NEW_JOBS if only in name):
        row(name, *(_shown(_seconds(sys.executable, name, n)) for n in (1, 2)))


PARTS = {"released": released, "new": new}

if __name__ == "__main__":
    options = parser(__doc__, PARTS)
    options.add_argument("--only", default="", help="a part of the names of the jobs to run")
    arguments = options.parse_args()
    print(machine())
    for part in arguments.parts:
        PARTS[part](arguments.only)
