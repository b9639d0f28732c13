"""Models on disk: the folder format, the catalogue and importers."""
