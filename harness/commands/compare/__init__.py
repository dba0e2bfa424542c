"""This package is the command `harness compare`."""
