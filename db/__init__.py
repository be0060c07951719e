"""A project's store: one SQLite file beside content-addressed images, models and results.

Each module covers one topic with functions that take a `Project` and return frozen records.
"""
