"""A file for each runner. Its `play` plays the rows in an empty folder, and gives their verdicts."""
