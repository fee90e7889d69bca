"""The enrolled people, in one SQLite file."""
