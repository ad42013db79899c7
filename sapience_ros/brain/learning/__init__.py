"""What regions learn with. Nothing here knows of any one region."""
