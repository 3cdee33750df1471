"""Accepting and rejecting clips."""
