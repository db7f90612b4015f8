"""Parameter advising for this gene finder and for transcript assemblers."""
