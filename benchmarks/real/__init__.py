"""Leaks made as people make them, on real public tables. See `python -m benchmarks.real --help`."""
