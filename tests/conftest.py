import networkx as nx
import pytest
from hypothesis import HealthCheck, settings

import nx_multilayer_recon as nxm
from benchmarks.networks import DATA, READERS

settings.register_profile(
    "quick", max_examples=40, derandomize=True, deadline=None, suppress_health_check=HealthCheck
)
settings.register_profile("long", settings.get_profile("quick"), max_examples=3000)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("the real networks are absent; docs/contributing.md says how to add them")
    return DATA


@pytest.fixture(scope="session")
def malaria(data):
    return READERS["malaria"]()


@pytest.fixture(scope="session")
def krackhardt(data):
    return READERS["Krackhardt"]()


@pytest.fixture
def toy():
    return {"path": nx.path_graph(4), "cycle": nx.cycle_graph(4), "star": nx.star_graph(3)}


@pytest.fixture(scope="session")
def planted():
    """Four layers that follow two patterns over three communities."""
    return nxm.planted_multilayer_graph(90, 4, 3, model="dependent", seed=1)
