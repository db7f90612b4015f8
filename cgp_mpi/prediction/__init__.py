"""Gene prediction as pure functions: one region, then one genome's contigs."""
