"""The parts of comparing a run with its baseline; `analyzers/comparison.py` judges and words the result."""
