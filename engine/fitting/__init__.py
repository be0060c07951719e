"""Models that place landmarks on images."""
