"""Who is in which split, and what is lacking."""
