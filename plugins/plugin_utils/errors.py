"""The error that preflight collects."""


class Refusal(Exception):
    """A reason to leave a node as it is. The message names the cause and the way out."""
