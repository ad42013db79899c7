"""Measurements of the product. They are not installed."""
