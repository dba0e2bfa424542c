"""`harness describe`."""
