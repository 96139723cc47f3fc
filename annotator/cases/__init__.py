"""Writing, correcting and listing cases."""
