"""One dockable panel in each module."""
