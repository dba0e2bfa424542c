"""`harness explain`."""
