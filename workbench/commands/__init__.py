"""The commands. They import tasks inside their bodies, which keeps `--help` quick."""
