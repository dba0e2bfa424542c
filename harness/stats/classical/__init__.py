"""Fixed-sample intervals and tests."""
