"""A regression over the networks of a Study."""

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import nx_multilayer_recon as nxm


def network(n, seed):
    rng = np.random.default_rng(seed)
    nodes = {v: {"age": rng.normal(40, 10)} for v in range(n)}
    return nxm.MultilayerGraph(
        dict(zip("yx", rng.random((2, n, n)) < 0.3, strict=True)), nodes=nodes
    )


STUDY = nxm.Study({n: network(n, n) for n in (14, 15, 16)})
SIGNED = {n: np.random.default_rng(-n % 7).normal(size=(n, n)) for n in STUDY}


def test_every_term_pools_at_the_level_asked():
    options = {"difference": "age", "sender": "age", "receiver": "age"}
    found = nxm.regress_layer(STUDY, "y", covariates={"c": SIGNED}, level=0.8, **options)
    own = [nxm.regress_layer(STUDY[n], "y", covariates={"c": SIGNED[n]}, **options) for n in STUDY]
    assert len(found.coefficients) == 6
    for term, interval in found.intervals.items():
        test = stats.ttest_1samp([fit.coefficients[term] for fit in own], 0)
        assert interval == pytest.approx(test.confidence_interval(0.8))
        assert found.pvalues[term] == pytest.approx(test.pvalue)
    assert "80% intervals" in str(found)


@pytest.mark.parametrize("family", ["logit", "poisson"])
def test_log_coefficients_are_pooled_without_their_bias(family):
    """Each group's log mean is off by half its curvature times the mean's robust variance."""
    study = nxm.Study([[nx.gnm_random_graph(40, 150, seed=s + k) for k in (0, 9)] for s in (1, 2)])
    ends = np.eye(40)[np.array(np.triu_indices(40, 1))].sum(axis=0)
    share_a_node = ends @ ends.T > 0
    plain, biases = [], []
    for M in study.values():
        y, x = nxm.to_numpy_array(M)[:, *np.triu_indices(40, 1)]
        groups = np.array([x == 0, x == 1])
        p = groups @ y / groups.sum(axis=1)
        errors = groups * (y - p[:, None]) / groups.sum(axis=1, keepdims=True)
        variance = (errors @ share_a_node @ errors.T).diagonal()
        curvature = (2 * p - 1) / (p * (1 - p)) ** 2 if family == "logit" else -1 / p**2
        plain.append(np.diff(np.log(p / (1 - p) if family == "logit" else p))[0])
        biases.append(np.diff(curvature * variance / 2)[0])
    found = nxm.regress_layer(study, 0, family=family)
    assert [fit.coefficients[1] for fit in found.by_network.values()] == pytest.approx(plain)
    assert found.coefficients[1] == pytest.approx(np.mean(plain) - np.mean(biases))
    assert "mean pseudo R-squared" in str(found)


def test_a_covariate_is_shared_only_where_that_is_clear():
    with pytest.raises(nxm.InputError, match="pass a dict with an array for each"):
        nxm.regress_layer(STUDY, "y", covariates={"c": SIGNED[14]})
    with pytest.raises(nxm.InputError, match="no value for network 15"):
        nxm.regress_layer(STUDY, "y", covariates={"c": {14: SIGNED[14]}})
    waves = nxm.Study([network(14, seed) for seed in (0, 1)])
    graph = nx.from_numpy_array(SIGNED[14], create_using=nx.DiGraph)
    one, other = (nxm.regress_layer(waves, "y", covariates={"c": c}) for c in (SIGNED[14], graph))
    assert one.coefficients == pytest.approx(other.coefficients)
    assert not nxm.regress_layer(STUDY, "y", covariates={"c": graph}).failed


def test_a_network_is_not_left_out_for_what_its_data_show():
    apart = {"y": nx.path_graph(9, nx.DiGraph), "x": nx.DiGraph([(0, 5), (2, 7)])}
    with pytest.raises(nxm.InputError, match=r"network 'apart': .*separation"):
        nxm.regress_layer(nxm.Study({**STUDY, "apart": apart}), "y", family="logit")
    ages = {k: {v: {"age": 20 + v % k} for v in range(16)} for k in (3, 14)}
    study = nxm.Study({k: nxm.MultilayerGraph(STUDY[16].layers, nodes=ages[k]) for k in ages})
    with pytest.raises(nxm.InputError, match=r"network 14: .*measurement"):
        nxm.regress_layer(study, "y", same="age")
