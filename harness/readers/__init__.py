"""This package reads other tools' result files and users' tables, and returns samples."""
