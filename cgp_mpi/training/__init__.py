"""Learning a model from trusted genes or from a clade's own confident ones."""
