"""Errors that the user can fix. Commands print them without a traceback."""


class AutoEQAError(Exception):
    """An error whose message names its cause and, where there is one, its fix."""


class InputError(AutoEQAError, ValueError):
    """A file or record that cannot be read."""


class SetupError(AutoEQAError):
    """A dependency that `autoeqa setup` installs is missing.

    # Parameters

    missing : `str`
        The name of the dependency.
    """

    def __init__(self, missing: str) -> None:
        super().__init__(f"{missing} is not installed. Run `autoeqa setup`.")
