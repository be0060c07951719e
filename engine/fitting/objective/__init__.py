"""Shape-model fitting with local objective functions learned from the labels (Wimmer et al.)."""
