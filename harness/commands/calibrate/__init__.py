"""This folder holds the command `harness calibrate`."""
