"""What the files in `launch/` do."""
