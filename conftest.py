"""Gives the docstrings' examples their usual imports."""

import networkx as nx
import numpy as np
import pytest

import nx_multilayer_recon as nxm


@pytest.fixture(autouse=True)
def _usual_imports(doctest_namespace):
    doctest_namespace.update(nx=nx, np=np, nxm=nxm)
