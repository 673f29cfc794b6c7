"""Play episodes from a snapshot, and score them with its frozen drive."""
