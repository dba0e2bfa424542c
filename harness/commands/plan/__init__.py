"""`harness plan`."""
