"""Experiments that show what each region does, on the product's own classes."""
