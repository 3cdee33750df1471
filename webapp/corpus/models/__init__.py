"""The corpus's tables."""

from webapp.corpus.models.clips import Clip, features_name, label_of, speaker_folder
from webapp.corpus.models.erasures import Erasure, ListCopy
from webapp.corpus.models.exports import Export, Removal
from webapp.corpus.models.origins import Origin
from webapp.corpus.models.speakers import Consent, Speaker

__all__ = [
    "Clip",
    "Consent",
    "Erasure",
    "Export",
    "ListCopy",
    "Origin",
    "Removal",
    "Speaker",
    "features_name",
    "label_of",
    "speaker_folder",
]
