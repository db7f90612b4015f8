"""Partition of a clade into syntenic regions, and loading of one region."""
