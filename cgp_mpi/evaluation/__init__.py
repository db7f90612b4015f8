"""Accuracy of predicted genes against a reference annotation."""
