"""The one exception that stands for a user's mistake."""


class UserError(ValueError):
    """Bad input, with a one-line message that names the cause and, where there is one, the cure.

    The command line prints it and exits with status 2; the app shows it to the visitor who caused it.
    """
