"""`harness resume`."""
