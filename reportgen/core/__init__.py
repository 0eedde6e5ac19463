"""What every other part speaks in: the run, its schema, the settings and the report. Imports nothing else of ours."""
