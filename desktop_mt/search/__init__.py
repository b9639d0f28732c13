"""The one beam search."""
