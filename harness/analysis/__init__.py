"""From runs and samples to comparisons and verdicts."""
