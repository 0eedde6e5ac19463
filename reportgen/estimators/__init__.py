"""A fitted model and its data in; the same Run as files give out. Neither is ever changed."""
