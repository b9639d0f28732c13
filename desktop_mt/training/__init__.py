"""The training loop and what it needs. Nothing here knows about Qt."""
