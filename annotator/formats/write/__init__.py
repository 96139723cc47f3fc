"""Writing records as files."""
