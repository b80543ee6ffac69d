"""Runs the common checks on every public function, and on the methods of what it returns."""

import random

import pytest

from .calls import FUNCTIONS
from .cases import KINDS, Case
from .checks import AT_ONCE, CHECKS, Same, answer, kinds_for
from .exemptions import EXEMPTIONS, is_exempt

# These refit many times in a call, so by default they take fewer kinds and fewer changes.
SLOW = (
    "fit_forecast", "fit_link", "fit_weight", "group_layers", "layer_dependence", "select_",
    "cross_validate", "reconstruct_layer", "layer_similarity:nntuck", "shared_ties:",
)  # fmt: skip
# These are slow too, and only pass on what a function above has found.
WRAPPERS = "draw_", "map_link", "predict_", "top_links"


def chosen_kinds(name, check, wants_all):
    """By default a function meets each kind, and each change on one kind that it answers for."""
    kinds = kinds_for(check, name)
    if wants_all:
        return [] if check in AT_ONCE else kinds
    is_change = isinstance(CHECKS[check], Same)
    is_slow = name.startswith(SLOW + WRAPPERS)
    if is_slow and is_change and check not in AT_ONCE:
        return []
    if not is_slow and check in ("labels and order", *AT_ONCE["several at once"]):
        return []
    if name.startswith(WRAPPERS):
        kinds = [kind for kind in kinds if kind in ("holes", "two-mode", "study")]
        return [] if check == "labels and order" else kinds
    if is_slow:
        kinds = [kind for kind in kinds if kind in ("holes", "two-mode", "timed", "study")]
        kinds = kinds[:3] if is_change else kinds  # a Study costs as much as three networks
    if name.startswith("layer_dependence"):  # the slowest; tests/studies gives it a Study
        kinds = [kind for kind in kinds if kind != "study"]
    if not is_change:
        return kinds
    answered = [kind for kind in kinds if "" not in answer(name, Case(kind)).refusals]
    # Changes that are compared with the same case take the same kind, so that it is run once.
    preferred = random.Random(f"{name} {CHECKS[check].both or check}").sample(KINDS, len(KINDS))
    return sorted(answered, key=preferred.index)[:1]


def is_needed(exemption, name, check):
    return any(
        exemption.covers(name, check, kind, field)
        for kind in kinds_for(check, name)
        if kind in exemption.kinds
        for field in CHECKS[check](name, kind)
    )


@pytest.mark.parametrize("name", FUNCTIONS)
def test_common_checks(name, pytestconfig):
    answer.cache_clear()
    wants_all = pytestconfig.getoption("--all-checks", False)
    faults = [
        f"{check}, {kind}: {field or 'the result'} {fault}"
        for check, run in CHECKS.items()
        for kind in chosen_kinds(name, check, wants_all)
        for field, fault in run(name, kind).items()
        if not is_exempt(name, check, kind, field)
    ]
    faults += [
        f"{check}: needs no exemption, though the table says: {exemption.reason}"
        for exemption in EXEMPTIONS
        if name in exemption.functions
        for check in exemption.checks
        if not is_needed(exemption, name, check)
    ]
    assert not faults, "\n".join(faults)


def test_exemptions_name_what_exists():
    for exemption in EXEMPTIONS:
        assert set(exemption.functions) <= FUNCTIONS.keys()
        assert set(exemption.checks) <= CHECKS.keys()
