"""Who has seen what, the test split, and reading judges' labels."""
