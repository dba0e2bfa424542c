"""Statistics: arrays in, named results out. No I/O, and nothing about benchmarks.

Modules use `scipy.special`, since importing `scipy.stats` takes longer than most commands.
"""
