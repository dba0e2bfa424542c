"""`harness compare`."""
