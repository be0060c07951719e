"""Load, compute and save: the work behind both the pages and the commands."""
