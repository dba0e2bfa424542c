"""Measuring on the workers of a dask scheduler."""
