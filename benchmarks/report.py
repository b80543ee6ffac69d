"""Prints results as the Markdown tables of the docs, a row at a time."""

import argparse
import platform
from collections.abc import Callable, Collection, Mapping, Sequence

import psutil


def header(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def machine() -> str:
    memory = psutil.virtual_memory().total / 2**30
    return (
        f"{platform.machine()}, {psutil.cpu_count()} cores, {memory:.0f} GiB, "
        f"Python {platform.python_version()}"
    )


def parser(description: str | None, parts: Collection[str]) -> argparse.ArgumentParser:
    """Return a parser whose ``parts`` are those named on the command line, or all."""

    def part(name: str) -> str:
        if name not in parts:
            raise argparse.ArgumentTypeError(f"choose from {', '.join(parts)}")
        return name

    result = argparse.ArgumentParser(description=description)
    everything: Sequence[str] = list(parts)
    result.add_argument("parts", nargs="*", type=part, default=everything, help=", ".join(parts))
    return result


def run_parts(description: str | None, parts: Mapping[str, Callable[[bool], None]]) -> None:
    """Run the parts that the command line names, and tell each whether it has ``--final``."""
    options = parser(description, parts)
    options.add_argument("--final", action="store_true", help="use the data that were set aside")
    arguments = options.parse_args()
    for part in arguments.parts:
        parts[part](arguments.final)


def duration(seconds: float) -> str:
    return f"{seconds:.{2 if seconds < 1 else 1 if seconds < 20 else 0}f} s"
