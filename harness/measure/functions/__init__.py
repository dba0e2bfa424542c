"""Python functions as benchmarks. docs/functions.md says how they are timed, and why."""
