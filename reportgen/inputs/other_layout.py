"""The error for a table that has a side table's name but holds something else."""

from reportgen.errors import InputError


class OtherLayout(InputError):
    """Such as boxes in annotations.csv. Beside predictions the file is left out; alone, it is an error."""
