"""This folder holds the command `harness score`."""
