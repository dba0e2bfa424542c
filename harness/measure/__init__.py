"""Ordering, starting and timing runs."""
