"""From two samples to a comparison and its verdict."""
