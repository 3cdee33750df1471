"""From a manifest to batches of augmented audio."""
