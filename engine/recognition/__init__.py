"""Face recognition: normalization, features, classifiers, protocols and their measures."""
