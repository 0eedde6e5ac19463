"""Held-out rows that are kin to training rows without being equal to them: made from them, or of the same thing."""
