"""The one error that users are meant to see."""


class InputError(ValueError):
    """Bad input or usage. The message gives the place, the bad value, the cause and the remedy."""
