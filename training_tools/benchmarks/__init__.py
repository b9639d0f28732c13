"""Measures the product: `python -m training_tools.benchmarks NAME CORPUS`."""
