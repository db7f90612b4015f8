"""Parameter advising at work: trials of a transcript assembler or of our own settings, spread over the ranks."""
