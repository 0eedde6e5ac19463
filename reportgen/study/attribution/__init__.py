"""Which features are responsible for a row's score. NumPy only, since `build` uses it."""
