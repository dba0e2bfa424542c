"""Experiments that vary many factors at once: which settings to try, and what each factor does."""
