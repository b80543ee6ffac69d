"""Runs the command, and turns its failures into a message and an exit status."""

import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import networkx as nx

from .._data.layers import layer_positions
from .._utils.display import printable
from ..exceptions import Excerpt, FileFormatError, InputError, Remedy
from ..graph import MultilayerGraph
from ..readwrite import read_network, read_study
from ..readwrite.files import is_data_file, noting_files
from ..readwrite.formats.edgelist import write_link_table
from ..readwrite.writing import require_suffix
from ..study import Study
from .analysis import analyse
from .example import generated_survey
from .figure import check_figure_path, write_figure, write_forest
from .members import write_members
from .options import as_options, parse_options
from .record import as_json
from .report import as_text
from .study import analyse_study, study_as_json, study_as_text
from .tested import may_hold_results

_BAD_INPUT = 2
_INTERRUPTED = 130
_PIPE_CLOSED = 141
_OUTPUTS = "links", "members", "figure"
_READER_OPTIONS = (
    "format",
    "directed",
    "encoding",
    "delimiter",
    "decimal",
    "ignore_case",
    "layers",
    "sheets",
    "nodes",
    "nodetype",
    "drop_interlayer",
    "unknown",
    "reporter",
    "respondents",
    "node_key",
    "time",
    "every",
    "two_mode",
)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run ``nx-multilayer``, and return its exit status."""
    arguments = sys.argv[1:] if arguments is None else arguments

    def complain(problem: Any, prefix: str = "") -> None:
        print(f"nx-multilayer: {prefix}{_worded(problem)}", file=sys.stderr)

    try:
        with noting_files() as inputs, warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: complain(message, "warning: ")  # type: ignore[assignment]
            _run(arguments, inputs)
    except BrokenPipeError:  # as under `| head`; Python would complain again when it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except (nx.NetworkXException, OSError, ImportError) as error:
        is_about_file = isinstance(error, OSError) and error.filename
        complain(_file_and_cause(error) if is_about_file else error)
        return _BAD_INPUT
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0


def _worded(problem: Any) -> str:
    """Give one line, unless a table is shown. Line breaks in a user's text are spelt out."""
    parts = getattr(problem, "parts", [str(problem)])
    has_table = any(isinstance(part, Excerpt) and part.strip() for part in parts)
    line_break = "\n" if has_table else " "
    texts = []
    for part in parts:
        if isinstance(part, Excerpt):
            texts.append(line_break.join(map(printable, part.split("\n"))))
        else:
            texts.append(printable(as_options(part) if isinstance(part, Remedy) else part))
    return "".join(texts)


def _file_and_cause(error: Any) -> str:
    return f"{error.filename}: {error.strerror}"


def load_network(options: Namespace) -> MultilayerGraph:
    if options.files:
        network = read_network(options.files, **_reader_options(options))
    else:
        network = generated_survey(bool(options.directed))
    if options.order:
        names = list(network.layers)
        positions = layer_positions(options.order, [str(name) for name in names])
        network.times = {names[position]: time for time, position in enumerate(positions)}
    return network


def _reader_options(options: Namespace) -> dict[str, Any]:
    given = {name: getattr(options, name) for name in _READER_OPTIONS}
    for columns in options.columns or ():
        given |= columns
    return {name: value for name, value in given.items() if value is not None}


def _check_outputs(options: Namespace, inputs: Sequence[Path]) -> None:
    """Fail before the analysis rather than after it."""
    outputs = {name: Path(path) for name in _OUTPUTS if (path := getattr(options, name))}
    for output in outputs.values():
        if not output.parent.is_dir() or output.is_dir():
            raise InputError(f"{output} is a folder, or there is no folder to write it to")
        if any(_are_one(output, Path(file)) for file in [*inputs, *(options.tested or ())]):
            raise InputError(f"{output} is an input, so it cannot be overwritten")
        if _would_be_read(output, options.files):
            raise InputError(
                f"{output} would be read as a layer in the next run; write it elsewhere"
            )
    for first, second in combinations(outputs, 2):
        if _are_one(outputs[first], outputs[second]):
            raise InputError(f"--{first} and --{second} would both write {outputs[second]}")
    for name in ("links", "members"):
        if name in outputs:
            require_suffix(outputs[name], [".csv"])
            if may_hold_results(outputs[name]):
                raise InputError(
                    f"{outputs[name]} may hold test results, so it cannot be overwritten; give it "
                    f"to --tested, and --{name} another name"
                )
    if options.figure:
        check_figure_path(Path(options.figure))


def _check_tested(options: Namespace) -> None:
    for path in map(Path, options.tested or ()):
        is_listed = any(_are_one(path, Path(file)) for file in options.files)
        if is_listed or _would_be_read(path, options.files):
            raise InputError(f"{path} would be read as a layer too; keep it apart from the network")


def _would_be_read(output: Path, arguments: Sequence[str]) -> bool:
    for given in map(Path, arguments):
        if given.is_dir():
            if _are_one(given, output.parent) and is_data_file(output.name):
                return True
        elif not given.exists() and output.absolute().resolve().match(
            str(given.absolute().resolve())
        ):
            return True  # a pattern
    return False


def _are_one(a: Path, b: Path) -> bool:
    return a.resolve() == b.resolve() or (a.exists() and b.exists() and a.samefile(b))


def _load_study(options: Namespace) -> Study:
    try:
        return read_study(options.files, network=options.network, **_reader_options(options))
    except FileFormatError as error:
        if options.nodes or not Path(options.files[0]).is_dir():
            raise
        raise InputError(
            *error.parts,
            ". If the folder also holds tables of nodes, name the two kinds by patterns, as in "
            '"*_edges.csv" --nodes "*_people.csv". For a survey, see --reporter',
        ) from None


def _run(arguments: Sequence[str], inputs: Sequence[Path]) -> None:
    options = parse_options(arguments)
    if options.study:
        study = _load_study(options)
        _check_outputs(options, inputs)
        answers = analyse_study(study, options)
        _print((study_as_json if options.json else study_as_text)(study, answers))
        if options.figure:
            write_forest(answers, Path(options.figure))
        return
    _check_tested(options)
    network = load_network(options)
    if options.tested and options.layer is None and network.number_of_layers() > 1:
        # The table of one layer does not name it, and a default could be the wrong one.
        raise InputError("--tested needs --layer: the layer whose pairs were tested, or all")
    if options.new and options.layer is None and not options.forecast and network.layers:
        # The largest layer has the most to teach about pairs that no layer links.
        options.layer = str(max(network.layers, key=network.number_of_edges))
    _check_outputs(options, inputs)  # only now are the side files known
    analysis = analyse(network, options)
    _print(as_json(analysis) if options.json else as_text(analysis))
    if options.links:
        write_link_table(analysis.answers["links"].as_table(), options.links)
    if options.members:
        write_members(analysis.answers["communities"], options.members)
    if options.figure:
        write_figure(analysis, Path(options.figure), options.seed)


def _print(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
