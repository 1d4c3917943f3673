"""The one exception for mistakes that a user can mend."""


class InputError(ValueError):
    """A file, model, setting or text that cannot be used.

    The message names the cause and what to do. The command line prints it alone and exits 2.
    """


class WorkdirBusy(InputError):
    """A live run holds the workdir."""
