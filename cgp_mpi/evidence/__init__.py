"""RNA-Seq, transcript and protein evidence."""
