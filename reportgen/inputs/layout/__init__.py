"""A folder or a mapping in, the parts of a run out."""
