"""The files that h5-to-gff writes."""
