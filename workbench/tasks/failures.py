"""The failures that are no fault of the program, in the words that pages and commands show."""

from sqlalchemy.exc import OperationalError

from shapewright.engine.errors import ShapewrightError

EXPECTED_FAILURES = (ShapewrightError, OSError, OperationalError, MemoryError)


def explain(error: BaseException) -> str:
    if isinstance(error, OperationalError):
        return (
            f"The project's database could not be used: {error.orig}. "
            "Check that its disk has room and that its folder is writable, then try again."
        )
    if isinstance(error, OSError):
        return (
            f"{error.filename or 'A file'} could not be used: {error.strerror or error}. "
            "Check the path, its permissions and the free disk space, then try again."
        )
    if isinstance(error, MemoryError):
        return "There was not enough memory. Close other programs, or use fewer images."
    return str(error)
