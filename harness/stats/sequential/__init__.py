"""Intervals that hold at every look."""
