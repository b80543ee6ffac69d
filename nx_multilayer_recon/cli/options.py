"""The command's options, and its wording of the library's errors."""

import argparse
import re
from collections.abc import Callable, Sequence
from typing import NoReturn

from .. import __version__
from .._utils.checks import proportion
from ..exceptions import InputError
from ..readwrite.loading import FORMATS

# The library's errors name Python keywords, and the command's users need the options.
_OPTION_OF = {
    r"directed=True or directed=False": "--directed or --undirected",
    r"matrix=True|format='matrices'": "--format matrices",
    r"ignore_case=True": "--ignore-case",
    r"ignore_case=False": "--no-ignore-case",
    r"ignore_case=": "--ignore-case",
    r"source=, target= and layer=|\b(source|target|layer|weight)=": "--columns",
    r"\b(directed|encoding|decimal|delimiter|format)= ?": r"--\1 ",
    r"\bn_communities=": "--communities ",
    r"\bn_communities\b": "--communities",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see --help")


def in_command_terms(message: str) -> str:
    for keyword, option in _OPTION_OF.items():
        message = re.sub(keyword, option, message)
    return message.strip()


def parse_options(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = _Parser(
        prog="nx-multilayer",
        description="Tell which layers of a network are alike, whether they are redundant, "
        "which to keep, and which links a layer is missing.",
    )
    parser.add_argument(
        "files", nargs="*", metavar="FILE",
        help="one file with all layers, or one for each; without any, a generated network",
    )  # fmt: skip
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")

    add = parser.add_argument_group("analysis").add_argument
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

    reading = parser.add_argument_group("reading")
    add = reading.add_mutually_exclusive_group().add_argument
    add("--directed", action="store_true", default=None, help="each row is a one-way edge")
    add("--undirected", dest="directed", action="store_false", help="each row runs both ways")
    add = reading.add_argument
    add("--format", type=str.lower, choices=FORMATS, help="default: by the file's name")
    add(
        "--columns", type=_columns, metavar="SOURCE,TARGET,LAYER[,WEIGHT]",
        help="the names, or the positions from 0, of an edge table's columns",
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
    return parser.parse_intermixed_args(arguments)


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


def _columns(text: str) -> dict[str, str | int]:
    names = [name.strip() for name in text.split(",")]
    if len(names) not in (3, 4) or not all(names):
        raise argparse.ArgumentTypeError("give three or four columns, as in from,to,type")
    columns = (int(name) if name.isdecimal() else name for name in names)
    return dict(zip(("source", "target", "layer", "weight"), columns, strict=False))
