"""Records, tasks, items, key points and gold. Nothing here reads or writes anything."""
