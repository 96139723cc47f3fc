"""The pages for judges: their versions and their jobs."""
