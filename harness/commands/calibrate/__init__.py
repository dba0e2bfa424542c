"""`harness calibrate`."""
