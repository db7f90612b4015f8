"""The results file and what is made from it."""
