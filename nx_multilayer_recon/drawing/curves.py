"""Curves: model selection, and a test's null distribution."""

from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from .._engine import Model
from .._utils.display import p_text
from ..dependence import DependenceTest, DependenceVerdict
from ..nntuck import CrossValidation, ModelSelection
from . import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def draw_model_selection(selection: ModelSelection, *, ax: "Axes | None" = None) -> "Figure":
    """Draw each model's held-out AUC against K, with its standard error over the folds.

    Parameters
    ----------
    selection : ModelSelection
        The result of `select_nntuck`.
    ax : matplotlib Axes, optional
        Where to draw. By default on a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    select_nntuck : Makes the result.

    Examples
    --------
    >>> M = nxm.planted_multilayer_graph(40, 2, 2, seed=1)
    >>> figure = nxm.draw_model_selection(nxm.select_nntuck(M, [1, 2], seed=0))
    """
    style.require_result(selection, ModelSelection, "select_nntuck")
    ax = style.canvas(ax, 6.5, 4)
    curves: dict[Model, list[CrossValidation]] = {}
    for found in selection.candidates:
        curves.setdefault(Model(0, found.model, found.n_layer_groups), []).append(found)
    models = sorted(curves, key=lambda model: (model.name != "redundant", model.name))
    handles: list[Any] = []
    for model, colour, marker in zip(models, cycle(style.COLOURS), cycle(style.MARKERS)):
        K, aucs = zip(*((found.n_communities, found.auc) for found in curves[model]), strict=True)
        errors = [np.std(found.fold_aucs) / len(found.fold_aucs) ** 0.5 for found in curves[model]]
        handles.append(ax.errorbar(K, aucs, errors, color=colour, marker=marker, markersize=4))
    best = selection.best
    handles += ax.plot(best.n_communities, best.auc, "ko", markersize=12, fillstyle="none")
    style.add_legend(ax, handles, [*map(str, models), "best"], **style.BESIDE)
    ax.set(title="Model selection", xlabel="communities K", ylabel="held-out AUC")
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    return style.figure_of(ax)


def draw_null_distribution(
    test: DependenceTest | DependenceVerdict, *, ax: "Axes | None" = None
) -> "Figure":
    """Draw what a test's statistic would be if the null were true, and what it is.

    Of a verdict it draws the first test, which asks if the layers differ at all. The split test
    has no null distribution, so its threshold at the test's level is drawn.

    Parameters
    ----------
    test : DependenceTest or DependenceVerdict
        The result of `layer_dependence_test` or `layer_dependence`.
    ax : matplotlib Axes, optional
        Where to draw. By default on a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    layer_dependence_test : Makes one test.
    layer_dependence : Makes a verdict of several.

    Examples
    --------
    >>> M = nxm.planted_multilayer_graph(40, 2, 2, seed=1)
    >>> figure = nxm.draw_null_distribution(nxm.layer_dependence_test(M, 2, method="chi2"))
    """
    style.require_result(test, (DependenceTest, DependenceVerdict), "layer_dependence_test")
    test = test.tests[0] if isinstance(test, DependenceVerdict) else test
    ax = style.canvas(ax, 6, 3.6)
    null: Any
    if test.null_distribution is not None:
        null = ax.hist(test.null_distribution, bins=25, density=True, color=style.COLOURS[0])[2]
        label = "resampled under the null"
    elif test.method == "chi2":
        from scipy.stats import chi2

        low, high = chi2.ppf([0.1 if test.df < 3 else 1e-4, 1 - 1e-4], test.df)
        x = np.linspace(low, high, 200)
        null = ax.fill_between(x, chi2.pdf(x, test.df), color=style.COLOURS[0])
        label = f"chi-square, {test.df:,} df"
    else:
        null = ax.axvline(-2 * np.log(test._level), 0, 0.8, color=style.COLOURS[0], linestyle="--")
        label = f"threshold at level {test._level:g}"
    observed = ax.axvline(test.statistic, 0, 0.8, color=style.COLOURS[5], linewidth=2)
    labels = [label, f"observed, {p_text(test.pvalue)}"]
    style.add_legend(ax, [null, observed], labels, loc="upper center", ncols=2)
    ax.set_ylim(0, 1.25 * ax.get_ylim()[1])  # room for the legend
    model = Model(0, test.null, test.n_layer_groups)
    ax.set(title=f"Test of the {model} model", xlabel=f"{test.method} statistic", yticks=[])
    return style.figure_of(ax)
