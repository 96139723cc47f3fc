"""People, their tasks and guidelines, and who is asked what."""
