"""Readers of users' files, and the compact stores that they are converted to."""
