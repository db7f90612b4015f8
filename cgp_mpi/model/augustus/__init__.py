"""Import of AUGUSTUS species folders."""
