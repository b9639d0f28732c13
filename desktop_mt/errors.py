"""Errors that a user can act on."""


class UserError(Exception):
    """A problem whose message says what happened and what to do next."""


class Cancelled(Exception):  # noqa: N818
    """Raised inside long work whose result is no longer wanted."""


def describe(error: BaseException) -> str:
    """Word any error for the person who ran into it."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, MemoryError):
        return "There is not enough memory. Close other programs and try again."
    return f"Something unexpected went wrong ({type(error).__name__}: {error})."
