"""Runs the command, and turns its failures into one line and an exit status."""

import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import networkx as nx

from .._utils.display import printable
from ..exceptions import InputError
from ..graph import MultilayerGraph
from ..readwrite import planted_multilayer_graph, read_network, write_links
from ..readwrite.files import matching_paths
from .analysis import analyse
from .options import in_command_terms, parse_options
from .report import as_json, as_text, check_figure_path, write_figure

_BAD_INPUT, _INTERRUPTED, _PIPE_CLOSED = 2, 130, 141
_READER_OPTIONS = ("format", "directed", "encoding", "delimiter", "decimal", "ignore_case")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run ``nx-multilayer``, and return its exit status."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: _complain(f"warning: {message}")  # type: ignore[assignment]
            _run(arguments)
    except BrokenPipeError:  # as under `| head`; Python would complain again when it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except (nx.NetworkXException, OSError, ImportError) as error:
        cause = str(error)
        if isinstance(error, OSError) and error.filename:
            cause = f"{error.filename}: {error.strerror}"
        _complain(cause)
        return _BAD_INPUT
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0


def _complain(message: str) -> None:
    print(f"nx-multilayer: {printable(in_command_terms(message))}", file=sys.stderr)


def load_network(options: Namespace) -> MultilayerGraph:
    if not options.files:
        directed = bool(options.directed)
        return planted_multilayer_graph(90, 4, 3, model="dependent", directed=directed, seed=1)
    given = {name: getattr(options, name) for name in _READER_OPTIONS} | (options.columns or {})
    return read_network(options.files, **{k: v for k, v in given.items() if v is not None})


def _check_outputs(options: Namespace) -> None:
    """Fail before the analysis rather than after it."""
    inputs = [Path(file) for name in options.files for file in matching_paths(name)]
    for output in map(Path, filter(None, (options.links, options.figure))):
        if not output.parent.is_dir():
            raise InputError(f"there is no folder {output.parent} to write {output.name} to")
        if output.exists() and any(file.exists() and output.samefile(file) for file in inputs):
            raise InputError(f"{output} is an input, so it cannot be overwritten")
    if options.figure:
        check_figure_path(Path(options.figure))


def _run(arguments: Sequence[str] | None) -> None:
    options = parse_options(arguments)
    _check_outputs(options)
    analysis = analyse(load_network(options), options)
    text = as_json(analysis) if options.json else as_text(analysis)
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    if options.links:
        write_links(analysis.links, options.links)
    if options.figure:
        write_figure(analysis, Path(options.figure), options.seed)
