"""Compiled loops over flat arrays: the only place that imports numba.

Callers import these modules inside their functions, so that importing the package stays quick.
"""
