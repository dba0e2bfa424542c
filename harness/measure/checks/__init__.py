"""Checks that each variant runs its own program."""
