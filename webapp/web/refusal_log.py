"""Tells the operator why clients are turned away. It names no address, and a flood cannot fill the log."""

import logging

from webapp.web.address_limits import Allowance

logger = logging.getLogger(__name__)

_LINES = Allowance(1, period_s=60)


def log_refusal(text: str) -> None:
    """Each text is logged once a minute at most, so it must hold nothing that the client sent."""
    if _LINES.spend(text):
        logger.warning("%s (Logged once a minute; /metrics has the count.)", text)
