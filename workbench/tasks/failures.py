"""The failures that are no fault of the program, in the words that pages and commands show."""

import sqlite3

from sqlalchemy.exc import OperationalError

from shapewright.engine.errors import ShapewrightError

_OF_DATABASE = (OperationalError, sqlite3.OperationalError)
EXPECTED_FAILURES = (ShapewrightError, OSError, MemoryError, *_OF_DATABASE)


def explain(error: BaseException) -> str:
    if isinstance(error, _OF_DATABASE):
        return (
            f"The project's database could not be used: {getattr(error, 'orig', error)}. "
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
