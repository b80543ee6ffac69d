"""The command's options, and its wording of the library's errors."""

import argparse
import csv
import io
import shlex
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

from .. import __version__
from .._utils.checks import proportion
from ..exceptions import Call, InputError, Remedy
from ..readwrite.loading import FORMATS
from ..readwrite.order import Listing, is_alphabetical
from ..readwrite.values import is_number, number

_QUESTIONS = "similar", "verdict", "pairs", "groups", "keep", "communities", "turnover", "links"
_ROLES = "source", "target", "layer", "weight"
_NO_COLUMN = "none"
_SPELT_OUT = {"\t": "tab", " ": "space"}
# The keywords whose option has another name, and the values that have an option of their own.
_OPTION_NAMES = {"n_communities": "communities", "nodetype": "text-labels", "times": "order"}
_FLAGS = {("directed", False): "--undirected"}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see --help")


def as_options(remedy: Remedy) -> str:
    """Spell the keywords of a remedy as the command's options."""
    if isinstance(remedy, Call):
        files = remedy.paths if isinstance(remedy.paths, list) else [remedy.paths]
        study = ["--study"] if remedy.function == "read_study" else []
        command = shlex.join(["nx-multilayer", *map(str, files), *study])
        return f"{command} {as_options(Remedy({**remedy.given, **remedy}))}"
    columns = {role: remedy[role] for role in _ROLES if role in remedy}
    options = [
        _as_option(keyword, value) for keyword, value in remedy.items() if keyword not in columns
    ]
    if ... in columns.values():
        options.append("--columns " + ",".join(f"{role}=..." for role in columns))
    elif columns:
        is_in_order = len(columns) > 1 and tuple(columns) == _ROLES[: len(columns)]
        values = {role: _NO_COLUMN if value is False else value for role, value in columns.items()}
        names = [value if is_in_order else f"{role}={value}" for role, value in values.items()]
        options.append(f"--columns {_joined(names)}")
    return " ".join(options)


def _as_option(keyword: str, value: Any) -> str:
    name = _OPTION_NAMES.get(keyword, keyword.replace("_", "-"))
    if value is False:
        return _FLAGS.get((keyword, value), f"--no-{name}")
    if value is True or value is ... or keyword == "nodetype":
        return f"--{name}"
    text = (
        _joined(value)
        if isinstance(value, list)
        else shlex.quote(_SPELT_OUT.get(value, str(value)))
    )
    return f"--{name}={text}" if text.startswith("-") else f"--{name} {text}"


def _joined(names: Iterable[Any]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(names)
    return shlex.quote(line.getvalue())


def parse_options(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = _Parser(
        prog="nx-multilayer",
        description="Tell which layers of a network are alike, whether they are redundant, "
        "which to keep, which nodes belong together, and which links a layer is missing.",
    )
    parser.add_argument(
        "files", nargs="*", metavar="FILE",
        help="one file with all layers, a folder, or a file for each; default: a generated network",
    )  # fmt: skip
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")

    add = parser.add_argument_group("analysis").add_argument
    add(
        "--only", type=_questions, action="extend", metavar="QUESTION",
        help=f"ask only some of {', '.join(_QUESTIONS)}; join several with commas",
    )  # fmt: skip
    add(
        "--layer",
        help="the layer whose missing links are listed, or all (default: the first, "
        "or with --new the largest)",
    )
    add("--new", action="store_true", help="list only pairs that no layer links")
    add(
        "--tested", nargs="+", action="extend", metavar="FILE",
        help="tables from --links, with yes or no in their column result: learn from all tests so "
        "far, list the next pairs, and estimate the links left",
    )  # fmt: skip
    add(
        "--forecast",
        action="store_true",
        help="the layers are time slices: list the next one's links",
    )
    add("--study", action="store_true", help="each file is a network of its own: pool the answers")
    add("--top", type=_at_least(1), default=10, metavar="N", help="how many (default: 10)")
    add(
        "--communities",
        type=_at_least(1),
        metavar="K",
        help="the largest K that the verdict's tests try (default: 8)",
    )
    add(
        "--missing-share", type=_share, metavar="SHARE",
        help="the share of the layer's links that you take to be missing, as 0.3 or 30%% "
        "(default: 0.2, or less if the likeliest pairs suggest so; with --tested it is estimated)",
    )  # fmt: skip
    add("--weighted", action="store_true", help="use the weights, rather than count each edge once")
    add("--seed", type=_at_least(0), default=0, help="default: 0")
    add("--jobs", type=_jobs, default=-1, metavar="N", help="threads (default: -1, all cores)")

    reading = parser.add_argument_group("reading")
    add = reading.add_mutually_exclusive_group().add_argument
    add("--directed", action="store_true", default=None, help="each row is a one-way edge")
    add("--undirected", dest="directed", action="store_false", help="each row runs both ways")
    add = reading.add_argument
    add("--format", type=str.lower, choices=FORMATS, help="default: by the file's content")
    add(
        "--columns", type=_columns, action="append", metavar="SOURCE,TARGET[,LAYER[,WEIGHT]]",
        help="the names, or the positions from 0, of an edge table's columns. Single ones go as in "
        "weight=calls, and weight=none or layer=none says that there is no such column",
    )  # fmt: skip
    add(
        "--reporter", type=_column, metavar="COLUMN", help="who answered; each edge runs from there"
    )
    add(
        "--unknown", type=_names, action="extend", metavar="A,B",
        help="the values that mean no answer; write --unknown=-99 if the first has a minus",
    )  # fmt: skip
    add(
        "--no-unknown",
        dest="unknown",
        action="store_false",
        default=None,
        help="even 'none' is a name",
    )
    add("--layers", type=_names, metavar="A,B", help="the columns, if each relation has one")
    add(
        "--time", type=_column, metavar="COLUMN",
        help="the years, dates or Unix seconds; the slices of time are then the layers",
    )  # fmt: skip
    add(
        "--every", type=_length, metavar="LENGTH",
        help="of a slice: hour, day, week, month, year, several as in '15 minutes', or a number",
    )  # fmt: skip
    add("--order", type=_names, metavar="A,B", help="the layers that are time slices, oldest first")
    add(
        "--two-mode", action=argparse.BooleanOptionalAction,
        help="whether sources and targets are two kinds of node (default: the table tells)",
    )  # fmt: skip
    add(
        "--network", type=_column, metavar="COLUMN",
        help="with --study: the column that splits one table",
    )  # fmt: skip
    add("--sheets", type=_names, metavar="A,B", help="the sheets of a workbook (default: all)")
    add("--nodes", metavar="PATH", help="a table of the nodes, which adds those without edges")
    add("--node-key", metavar="COLUMN", help="the column of that table that names the nodes")
    add("--respondents", metavar="COLUMN", help="the column of that table that marks who was asked")
    add(
        "--text-labels",
        dest="nodetype",
        action="store_const",
        const=str,
        help="keep 2 and 2.0 apart",
    )
    add(
        "--drop-interlayer", action="store_true", default=None,
        help="leave out edges between different nodes in different layers",
    )  # fmt: skip
    add(
        "--ignore-case", action=argparse.BooleanOptionalAction,
        help="whether Ann and ann are one in an edge table",
    )  # fmt: skip
    add("--encoding", help="such as cp1252 or utf-16 (default: utf-8)")
    add(
        "--delimiter",
        type=_character,
        metavar="CHARACTER",
        help="or tab, or space (default: found)",
    )
    add("--decimal", metavar="MARK", help="'.' or ',' (default: found from the file)")

    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print JSON instead of text")
    add("--links", metavar="PATH", help="also write the missing links as a CSV table, for --tested")
    add("--members", metavar="PATH", help="also write each node's community as a CSV table")
    add("--figure", metavar="PATH", help="also write an overview as .png, .pdf or .svg")
    options = parser.parse_intermixed_args(arguments)
    if is_alphabetical(options.files):  # as when the shell has expanded a pattern
        options.files = Listing(options.files)
    if options.study:
        _check_for_study(parser, options)
    elif options.network is not None:
        parser.error("--network applies only with --study")
    if options.forecast and (options.layer or options.missing_share):
        parser.error("--layer and --missing-share do not apply with --forecast")
    if options.tested and options.forecast:
        parser.error("--tested does not apply with --forecast")
    if options.tested and not options.files:
        parser.error("--tested needs the network's files too; name them before it")
    options.is_everything_asked = not options.only
    if not options.only and (options.forecast or options.tested):
        options.only = ["communities", "links"] if options.members else ["links"]
    options.only = options.only or _QUESTIONS
    for name in ("links", "tested"):
        if getattr(options, name) and "links" not in options.only:
            parser.error(f"--{name} needs the missing links, so add links to --only")
    if options.members and "communities" not in options.only:
        parser.error("--members needs the communities, so add communities to --only")
    return options


def _check_for_study(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    if not options.files:
        parser.error("--study needs the files of its networks")
    options.only = options.only or ["similar", "groups", "keep"]  # a verdict for each is slow
    about_links = options.layer, options.links, options.forecast, options.new, options.missing_share
    if options.order:
        parser.error("--order applies to one network, not with --study")
    if options.members or "communities" in options.only:
        parser.error("communities are found in one network, not with --study")
    if any(about_links) or options.tested or {"pairs", "links"} & set(options.only):
        parser.error(
            "--study answers similar, groups, keep and verdict; for links, give one network"
        )


def _questions(text: str) -> list[str]:
    names = _names(text.lower())
    for name in names:
        if name not in _QUESTIONS:
            raise argparse.ArgumentTypeError(f"{name!r} is none of {', '.join(_QUESTIONS)}")
    return names


def _jobs(text: str) -> int:
    return -1 if text == "-1" else _at_least(1)(text)


def _at_least(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"{text!r} is no whole number of at least {least}")
        return int(text)

    return whole_number


def _share(text: str) -> float:
    try:
        return proportion("", float(text.removesuffix("%")) / (100 if text.endswith("%") else 1))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is no share above 0 and below 1") from None


def _names(text: str) -> list[str]:
    return [name.strip() for name in next(csv.reader([text], skipinitialspace=True)) or [""]]


def _character(text: str) -> str:
    return next((sign for sign, word in _SPELT_OUT.items() if word == text), text)


def _column(text: str) -> str | int:
    return int(text) if text.isdecimal() else text


def _length(text: str) -> str | float:
    return number(text) if is_number(text) else text


def _columns(text: str) -> dict[str, str | int]:
    names = _names(text)
    if len(names) > 4 or not all(names):
        raise argparse.ArgumentTypeError("give up to four columns, as in from,to,type")
    by_role = dict(name.partition("=")[::2] for name in names)
    if not (by_role.keys() <= set(_ROLES) and all(by_role.values())):
        by_role = dict(zip(("layer",) if len(names) == 1 else _ROLES, names, strict=False))
    return {role: False if name == _NO_COLUMN else _column(name) for role, name in by_role.items()}
