"""`harness score`."""
