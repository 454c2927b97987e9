"""The two ways in which a call can fail."""


class InputError(ValueError):
    """An argument or a file is not allowed. The message names the value and what is allowed.

    Python arguments are named in backquotes, so that each front end can show its own name for them.
    """


class ConvergenceError(RuntimeError):
    """A computation missed its tolerance. The message says what it reached."""
