"""This package describes charts, and draws them as SVG or with matplotlib."""
