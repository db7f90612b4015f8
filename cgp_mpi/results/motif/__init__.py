"""Searching predicted proteins for PROSITE patterns and regular expressions."""
