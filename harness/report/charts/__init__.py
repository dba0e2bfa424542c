"""Charts, and the two ways to draw them."""
