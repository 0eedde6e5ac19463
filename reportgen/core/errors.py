"""The one error that users are meant to see."""


class InputError(ValueError):
    """Bad input or usage. The message gives the place, the bad value, the cause and the remedy."""


class AbsentColumn(InputError):
    """An option names a column that the run does not have."""

    def __init__(self, message: str, option: str = "", column: str = "") -> None:
        super().__init__(message)
        self.option, self.column = option, column


class OtherLayout(InputError):
    """A file has a side table's name but holds something else. Beside predictions it is left out, and listed."""
