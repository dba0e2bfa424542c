"""The report of a sweep or of a search of toggles: what to ship, and what each flag does."""
