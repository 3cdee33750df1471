"""From spelling to sounds."""
