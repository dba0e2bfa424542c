"""This package finds steps and ramps in a series. detection.py explains the method."""
