"""This package reads nights from experiments, files and tables."""
