"""Model parameters and their files."""
