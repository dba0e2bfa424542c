"""Steps and ramps in a series."""
