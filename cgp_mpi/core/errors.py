"""Errors that reach the user as a message, without a traceback."""


class InputError(Exception):
    """Bad input. The message names the file, the line where there is one, and the fix."""
