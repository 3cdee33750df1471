"""What a volunteer does: consent, takes and their checks."""
