"""Builds the bundled model from t5-small: `python -m training_tools.bundled CORPUS`."""
