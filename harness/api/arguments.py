"""Checks for the arguments of the Python calls."""

from harness.api.describe_inputs import at_least, counts_in, listed, one_of

__all__ = ["at_least", "counts_in", "listed", "one_of"]
