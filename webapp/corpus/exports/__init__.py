"""Data sets for others, and their public releases."""
