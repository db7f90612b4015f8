"""Trusted genes: kept in their own genome, and lifted through the alignment to the others."""
