"""The sparse semi-Markov CRF of one genome's gene structures."""
