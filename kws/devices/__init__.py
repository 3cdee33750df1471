"""Running a detector for a device."""
