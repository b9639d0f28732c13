"""Whole documents: each format is taken apart into paragraphs and put back together."""
