"""What the settings are read from: the environment, kept secrets and the local network."""
