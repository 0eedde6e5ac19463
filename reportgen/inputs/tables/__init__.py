"""Bytes in, typed columns out. Knows no machine learning."""
