"""`harness bisect`."""
