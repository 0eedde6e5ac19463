"""Past the row limit, a sample stands in for a run's tables. Everything after it reads the sample as usual."""
