"""Training logs, learning curves, searches and annotations."""
