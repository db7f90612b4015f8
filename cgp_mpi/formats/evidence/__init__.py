"""Readers of RNA-Seq, transcript, protein and hint files, and the store that they are reduced to."""
