"""The command's options, and its wording of the library's errors."""

import argparse
import json
import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

from .. import __version__
from .._utils.checks import proportion
from ..exceptions import InputError
from ..readwrite.loading import FORMATS

_QUESTIONS = "similar", "verdict", "pairs", "groups", "keep", "links"
# The library's errors name Python keywords, and the command's users need the options.
_OPTION_OF: dict[str, Any] = {
    r"directed=True or directed=False": "--directed or --undirected",
    r"format='matrices'( \(or matrix=True to read_layer_files\))?": "--format matrices",
    r"ignore_case=False": "--no-ignore-case",
    r"ignore_case=(True)?": "--ignore-case",
    r"drop_interlayer=(True)?": "--drop-interlayer",
    r"nodetype=(str)?": "--text-labels",
    r"source=1, target=2, layer=0": "--columns 1,2,0",
    r"source='([^']*)' and target='([^']*)'": lambda m: (
        "--columns " + shlex.quote(f"{m[1]},{m[2]}")
    ),
    r"source=, target= and layer=|(source|target|layer|weight)=": "--columns",
    r'(layers|sheets)=(\[".*"\])': lambda m: f"--{m[1]} " + shlex.quote(",".join(json.loads(m[2]))),
    r"(directed|encoding|decimal|delimiter|format|layers|sheets|nodes)= ?": lambda m: f"--{m[1]} ",
    r"missing_share=": "--missing-share ",
    r"n_communities(=|\b)": lambda m: "--communities" + " " * bool(m[1]),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see --help")


def in_command_terms(message: str, users_texts: Iterable[str] = ()) -> str:
    """Reword the advice. What the user typed, a file's name and quoted text stay as they are."""
    kept = [
        re.escape(text)
        for text in sorted(users_texts, key=len, reverse=True)
        if "=" in text or "n_comm" in text
    ]
    kept.append(r"""(?<![\w=])('[^']*'|"[^"]*")""")
    advice = "|".join(rf"\b(?:{pattern})" for pattern in _OPTION_OF)

    def reworded(found: re.Match[str]) -> str:
        for pattern, option in _OPTION_OF.items() if found["kept"] is None else ():
            if re.fullmatch(pattern, found[0]):
                return re.sub(pattern, option, found[0])
        return found[0]

    return re.sub(f"(?P<kept>{'|'.join(kept)})|{advice}", reworded, message).strip()


def parse_options(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = _Parser(
        prog="nx-multilayer",
        description="Tell which layers of a network are alike, whether they are redundant, "
        "which to keep, and which links a layer is missing.",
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
    add("--layer", help="the layer whose missing links are listed (default: the first)")
    add("--top", type=_at_least(1), default=10, metavar="N", help="how many (default: 10)")
    add(
        "--communities",
        type=_at_least(1),
        metavar="K",
        help="the largest K that the tests try (default: 8)",
    )
    add(
        "--missing-share", type=_share, metavar="SHARE",
        help="the share of the layer's links that you take to be missing, as 0.3 or 30%% "
        "(default: 0.2, or less if the data say so)",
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
        "--columns", type=_columns, metavar="SOURCE,TARGET[,LAYER[,WEIGHT]]",
        help="the names, or the positions from 0, of an edge table's columns; one name alone is "
        "the column or edge attribute of the layers",
    )  # fmt: skip
    add("--layers", type=_names, metavar="A,B", help="the columns, if each relation has one")
    add("--sheets", type=_names, metavar="A,B", help="the sheets of a workbook (default: all)")
    add("--nodes", metavar="PATH", help="a table of the nodes, which adds those without edges")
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
    add("--delimiter", metavar="CHARACTER", help="default: found from the file")
    add("--decimal", metavar="MARK", help="'.' or ',' (default: found from the file)")

    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print JSON instead of text")
    add("--links", metavar="PATH", help="also write the missing links as a CSV table")
    add("--figure", metavar="PATH", help="also write an overview as .png, .pdf or .svg")
    options = parser.parse_intermixed_args(arguments)
    options.only = options.only or _QUESTIONS
    if options.links and "links" not in options.only:
        parser.error("--links needs the missing links, so add links to --only")
    return options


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
    return [name.strip() for name in text.split(",")]


def _columns(text: str) -> dict[str, str | int]:
    names = _names(text)
    if len(names) > 4 or not all(names):
        raise argparse.ArgumentTypeError("give up to four columns, as in from,to,type")
    roles = ("layer",) if len(names) == 1 else ("source", "target", "layer", "weight")
    columns = (int(name) if name.isdecimal() else name for name in names)
    return dict(zip(roles, columns, strict=False))
