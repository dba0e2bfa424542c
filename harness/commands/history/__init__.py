"""This folder holds the command `harness history`."""
