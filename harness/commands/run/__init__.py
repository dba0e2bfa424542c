"""`harness run`."""
