"""One module for each benchmark tool's files."""
