"""The state of a running experiment, and when it may stop."""
