"""Tables and columns of numbers, as people save them."""
