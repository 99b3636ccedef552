"""The error that a user can fix."""


class UserError(ValueError):
    """Bad input. The message names the cause and the remedy; commands print it alone."""
