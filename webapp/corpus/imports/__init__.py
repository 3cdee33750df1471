"""Bringing data sets in."""
