"""Checking out and building the variants."""
