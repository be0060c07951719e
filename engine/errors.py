"""The one error that a user's mistake raises."""


class ShapewrightError(ValueError):
    """Bad input. The message names the file, the cause and the remedy, and is shown as it is."""
