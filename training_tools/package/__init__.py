"""Builds and checks the packaged app: `python -m training_tools.package`."""
