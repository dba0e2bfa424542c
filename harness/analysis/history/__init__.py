"""Trends over many nights: reading them, finding their changes, and raising regressions."""
