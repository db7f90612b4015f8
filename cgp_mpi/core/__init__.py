"""Basic types that every other package shares."""
