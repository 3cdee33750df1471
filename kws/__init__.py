"""Wake word detection: the streaming detector, data sets, training and evaluation."""

import os

# onnxruntime and the Hugging Face client report to their makers unless these are set before they are imported.
# Every module that uses either is in this package, so this runs first in every process.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

from kws.detector import Detection, Detector, Stream, Update

__version__ = "0.2.0"  # of both packages: the site's, and this one alone
__all__ = ["Detection", "Detector", "Stream", "Update"]
