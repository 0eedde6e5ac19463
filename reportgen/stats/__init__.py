"""Pure array functions: no files, no wording."""
