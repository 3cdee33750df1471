"""From torch to the files that run."""
