"""This folder holds the command `harness describe`."""
