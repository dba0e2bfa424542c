"""This package writes a history as a static site. pages.py has what is on it."""
