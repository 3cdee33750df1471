"""The training loop, with its optimiser, mining and validation."""
