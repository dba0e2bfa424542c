"""`harness init`."""
