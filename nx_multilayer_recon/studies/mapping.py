"""Asking each network of a study the same question."""

import warnings
from collections.abc import Callable, Hashable, Iterator, Mapping
from concurrent.futures import CancelledError
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .._data.conversion import to_tensor
from .._data.tensor import Tensor
from .._utils.display import counted, in_words
from .._utils.parallel import Workers
from .._utils.seeds import root_seed
from ..exceptions import InputError, NetworkFailedWarning
from ..graph import MultilayerGraph
from ..study import Study
from .pooling import Pooled

Result = TypeVar("Result", bound="OfStudy")


class Answers(NamedTuple):
    """What the networks of a study answered to one question."""

    by_network: dict[Hashable, Any]
    failed: dict[Hashable, str]
    tensors: list[Tensor]  # of those that answered
    options: dict[str, Any]  # with the seed that all of them got

    @property
    def results(self) -> list[Any]:
        return list(self.by_network.values())

    @property
    def has_layer(self) -> np.ndarray:
        """Networks x layers: whether any pair of the layer was observed."""
        return np.array([tensor.is_layer_observed() for tensor in self.tensors])

    @property
    def has_both(self) -> np.ndarray:
        return self.has_layer[:, :, None] & self.has_layer[:, None, :]

    def pooled(
        self, kind: type[Result], forest: "Forest", extends: Any = None, **own_fields: Any
    ) -> Result:
        """Make the result for the Study.

        Where that is also a result of the plain kind, so that it can be drawn as one, `extends` is
        the plain result with the pooled figures. Its fields are taken over as they are.
        """
        plain = {}
        if extends is not None:
            plain = {field.name: getattr(extends, field.name) for field in fields(extends)}
        return kind(
            **plain, **own_fields, by_network=self.by_network, failed=self.failed, _forest=forest
        )


class Forest(NamedTuple):
    """What a forest plot shows of a pooled result."""

    title: str
    measure: str
    labels: list[str]
    pooled: Pooled
    reference: float | None = None
    is_logarithmic: bool = False


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class OfStudy:
    """What every pooled result has."""

    by_network: dict[Hashable, Any]
    failed: dict[Hashable, str]
    _forest: Forest

    @property
    def _basis(self) -> str:
        """A sentence on the networks behind the result."""
        sentence = f"Pooled over {counted(len(self.by_network), 'network')}"
        if len(self.by_network) > 1:
            percent = 100 * self._forest.pooled.level
            sentence += f", with {percent:g}% intervals over networks like them"
        if self.failed:
            sentence += f"; {in_words(list(self.failed))} failed"
        return sentence + "."


def ask_each(
    study: Study,
    function: Callable[..., Any],
    options: Mapping[str, Any],
    takes_tensor: bool = True,
    own_options: Mapping[Hashable, Mapping[str, Any]] | None = None,
    fatal: tuple[type[InputError], ...] = (),
) -> Answers:
    """Call a function on every network, with one seed, and with the options that are its own.

    One that fails is named and left out, unless its error is `fatal`.
    """
    options = dict(options)
    if options.pop("missing") is not None:
        raise InputError(
            "each network of a Study has its own nodes, so set its .unobserved in place of missing="
        )
    n_jobs = options.pop("n_jobs", None)
    progress = options.pop("progress", None)
    if options.get("seed") is not None:  # without one, each function does as for one network
        options["seed"] = root_seed(options["seed"])
    options = {
        key: list(value) if isinstance(value, Iterator) else value for key, value in options.items()
    }
    ask = partial(_answer, function, takes_tensor)
    questions = [(M, (own_options or {}).get(name, {})) for name, M in study.items()]
    outcomes = dict(
        zip(
            study,
            Workers(options, n_jobs, progress).map(ask, questions, "networks"),
            strict=True,
        )
    )
    errors = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, Exception)}
    if len(errors) == len(study):  # so the arguments are at fault, most likely
        name, error = next(iter(errors.items()))
        error.add_note(f"This was in network {name!r}, and every other failed too.")
        raise error
    for name, error in errors.items():
        if isinstance(error, fatal):
            raise InputError(f"network {name!r}: ", *error.parts) from None
    for name, error in errors.items():
        warnings.warn(f"network {name!r} is left out: {error}", NetworkFailedWarning, stacklevel=4)
    answered = {
        name: outcome for name, outcome in outcomes.items() if not isinstance(outcome, Exception)
    }
    return Answers(
        by_network={name: result for name, (result, _) in answered.items()},
        failed={name: str(error) for name, error in errors.items()},
        tensors=[tensor for _, tensor in answered.values()],
        options=options,
    )


def _answer(
    function: Callable[..., Any],
    takes_tensor: bool,
    options: Mapping[str, Any],
    question: tuple[MultilayerGraph, Mapping[str, Any]],
) -> tuple[Any, Tensor] | Exception:
    M, own_options = question
    try:
        tensor = to_tensor(M, options.get("weight"))
        return function(tensor if takes_tensor else M, **options, **own_options), tensor
    except CancelledError:
        raise
    except Exception as error:
        return error
