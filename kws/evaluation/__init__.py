"""Measuring a detector: scores, error rates, ranking, localisation and the gate."""
