"""Reading nights from experiments, files and tables."""
