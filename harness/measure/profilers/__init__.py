"""One module for each outside profiler, and the shuffled runs that are made under one.

To add a profiler, subclass `Profiler` (`base.py`), and list it in `choice.py`.
"""
