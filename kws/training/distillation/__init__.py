"""Pretraining a trunk."""
