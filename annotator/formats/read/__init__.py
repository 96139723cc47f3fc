"""Reading users' files into records."""
