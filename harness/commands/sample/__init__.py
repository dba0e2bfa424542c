"""`harness.sample`: Python functions as variants."""
