"""Comparative gene prediction for every genome of a clade at once."""

__version__ = "0.1.0"
