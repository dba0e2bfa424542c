"""Counts the instructions of a run's process tree, by hardware counters or under valgrind."""
