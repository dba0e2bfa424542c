"""The state of a sweep, and of a search of toggles. Both are made from stored runs alone."""
