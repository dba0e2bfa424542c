"""The part of a report that says which functions account for a change."""
