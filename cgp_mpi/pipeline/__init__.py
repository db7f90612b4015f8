"""The stages of a run, from config to results file."""
