"""The checkpoint format, and the import of older ones."""
