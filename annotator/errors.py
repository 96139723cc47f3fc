"""The one exception that users see."""


class Refused(Exception):
    """The input or request is at fault and nothing was changed. The message says how to mend it."""
