"""Readers for parallel text."""
