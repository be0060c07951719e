"""The pages. Each exposes `show()`, and only lays out widgets around tasks and figures."""
