"""The failures that users are told about in plain words, and their exit statuses."""

import signal

STOP_SIGNALS = (signal.SIGUSR1, signal.SIGINT, signal.SIGTERM)  # these lead to `Stopped`


class LlrError(Exception):
    """Something outside the program went wrong, such as a full disk."""

    exit_status = 1


class InputError(LlrError):
    """Bad input, or a question that the data cannot answer."""

    exit_status = 2


class Stopped(LlrError):
    """The run was stopped early, with a checkpoint. Running it again resumes it."""

    exit_status = 75
