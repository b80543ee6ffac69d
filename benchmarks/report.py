"""Prints results as the Markdown tables of the docs, a row at a time."""

import argparse
import platform
from collections.abc import Collection, Sequence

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


def duration(seconds: float) -> str:
    return f"{seconds:.{2 if seconds < 1 else 1 if seconds < 20 else 0}f} s"
