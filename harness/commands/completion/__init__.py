"""`harness completion`."""
