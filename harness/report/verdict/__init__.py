"""The report of a verdict, which several commands give."""
