"""The `sapience` command."""
