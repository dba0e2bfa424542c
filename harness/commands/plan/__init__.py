"""This folder holds the command `harness plan`."""
