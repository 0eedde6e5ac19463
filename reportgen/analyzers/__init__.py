"""The analyses, a module each. None imports another."""
