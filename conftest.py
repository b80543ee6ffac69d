"""Gives the docstrings' examples their usual imports, and keeps figures off the screen."""

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pytest

import nx_multilayer_recon as nxm

plt.switch_backend("agg")


@pytest.fixture(autouse=True)
def _surroundings(doctest_namespace):
    doctest_namespace.update(nx=nx, np=np, nxm=nxm)
    yield
    plt.close("all")
