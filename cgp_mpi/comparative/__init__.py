"""What an alignment says about exon candidates."""
