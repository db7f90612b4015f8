"""Dual decomposition between gene structure paths and exon trees."""
