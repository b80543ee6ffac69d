"""Writes docs/api.md from the docstrings: ``python docs/build_api.py``."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import nx_multilayer_recon as nxm

# A chapter holds the public names that these modules define.
CHAPTERS = {
    "Networks": ("graph", "_data"),
    "Similarity": ("similarity",),
    "Missing links": ("link_prediction", "reconstruction"),
    "NNTuck and dependence": ("nntuck", "dependence"),
    "Files, conversions and data sets": ("readwrite", "datasets"),
    "Plots and tables": ("drawing", "_utils"),
    "Errors": ("exceptions",),
}
_SECTION = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
_ENTRY = re.compile(r"^(\S.*)\n?((?:    .*\n?)*)", re.MULTILINE)


def reference() -> str:
    public = {name: getattr(nxm, name) for name in nxm.__all__ if name != "datasets"}
    public |= {f"datasets.{name}": getattr(nxm.datasets, name) for name in nxm.datasets.__all__}
    chapter_of = {module: title for title, modules in CHAPTERS.items() for module in modules}
    chapters: dict[str, list[str]] = {title: [] for title in CHAPTERS}
    for name in sorted(public, key=lambda name: inspect.isclass(public[name])):
        chapters[chapter_of[public[name].__module__.split(".")[1]]].append(name)
    parts = [
        "# API reference",
        "Built from the docstrings by `python docs/build_api.py`. The examples assume "
        "`import networkx as nx`, `import numpy as np` and `import nx_multilayer_recon as nxm`.",
        inspect.cleandoc(nxm.__doc__ or "").partition("\n\n")[2],
        "\n".join(f"- {title}: {', '.join(map(_link, n))}" for title, n in chapters.items()),
    ]
    for title, names in chapters.items():
        parts.append(f"## {title}")
        for name in names:
            parts += [f"### {name}", *_described(name, public[name])]
    return "\n\n".join(parts) + "\n"


def _link(name: str) -> str:
    return f"[{name}](#{name.lower().replace('.', '')})"


def _described(name: str, thing: Any) -> Iterator[str]:
    if inspect.isfunction(thing) or thing is nxm.MultilayerGraph:
        call = textwrap.fill(name + _signature(thing), 96, subsequent_indent="    ")
        yield f"```python\n{call}\n```"
    yield from _markdown(inspect.cleandoc(thing.__doc__))
    for member, value in vars(thing).items() if inspect.isclass(thing) else ():
        is_property = isinstance(value, property | cached_property)
        if not member.startswith("_") and (is_property or inspect.isfunction(value)):
            yield f"#### `.{member}{'' if is_property else _signature(value)}`"
            yield from _markdown(inspect.cleandoc(value.__doc__ or ""))


def _signature(function: Any) -> str:
    plain = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return re.sub(r"<function (\w+) at \w+>", r"\1", str(inspect.Signature(plain)))


def _markdown(docstring: str) -> Iterator[str]:
    summary, *sections = _SECTION.split(docstring)
    yield summary.strip()
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title == "Examples":
            yield f"```pycon\n{body.strip()}\n```"
            continue
        yield f"**{title}**"
        if title == "Notes":
            yield body.strip()
            continue
        entries, _, closing = body.strip().partition("\n\n")
        yield "\n".join(map(_bullet, _ENTRY.findall(entries)))
        if closing:
            yield closing


def _bullet(entry: tuple[str, str]) -> str:
    (name, _, kind), text = entry[0].partition(" : "), textwrap.dedent(entry[1]).strip()
    head = f"- `{name}`" + (f" ({kind})" if kind else "")
    return f"{head}:\n{textwrap.indent(text, '  ')}" if text else head


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(reference(), encoding="utf-8")
