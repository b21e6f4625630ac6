"""How a command fails."""


class CommandError(Exception):
    """One line that names the cause and the fix. The command prints it and exits with 1."""
