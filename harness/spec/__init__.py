"""From YAML to a checked spec."""
