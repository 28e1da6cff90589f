"""The exceptions that earlytok raises."""


class Error(Exception):
    """A failure, in the four parts of the C library's et_error. Parts that do not apply are empty."""

    def __init__(
        self, message: str, file: str = "", place: str = "", cause: str = "", remedy: str = ""
    ) -> None:
        super().__init__(message)
        self.file = file
        self.place = place
        self.cause = cause or message
        self.remedy = remedy


class InputError(Error, ValueError):
    """A dump, key or option that cannot be used."""


class FileError(Error, OSError):
    """The operating system refused: a missing file, a full disk."""


class OutOfMemoryError(Error, MemoryError):
    """Memory ran short."""


def refusal(cause: str, remedy: str, *, file: object = "", place: str = "") -> InputError:
    """Bad input that the Python side found."""
    message = ": ".join(part for part in (str(file), place, f"{cause}; {remedy}") if part)
    return InputError(message, str(file), place, cause, remedy)
