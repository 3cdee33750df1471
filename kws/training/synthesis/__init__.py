"""Synthetic speech: the wake word, words that resemble it, and ordinary speech."""

from kws.training.synthesis.clips import DEFAULT_POSITIVES, preview, synthesise
from kws.training.synthesis.voices import ENGINES, installed_engines

__all__ = ["DEFAULT_POSITIVES", "ENGINES", "installed_engines", "preview", "synthesise"]
