"""`harness schema`."""
