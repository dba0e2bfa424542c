"""What each result says, as a document that every output format can render."""
