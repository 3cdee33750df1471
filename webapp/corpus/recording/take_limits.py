"""What a take must be like."""

from kws import quality

MIN_TAKE_S, MAX_TAKE_S = 0.2, 15
MAX_CHANNELS = 8  # a microphone array has that many; decoding takes time for each, however small the file


def take_limits() -> dict[str, float]:
    """The server's limits on a take, with which the recorder tells a volunteer at once what was wrong."""
    return {
        "silentDbfs": quality.SILENT_DBFS,
        "quietDbfs": quality.QUIET_DBFS,
        "minSnrDb": quality.MIN_SNR_DB,
        "maxClippedShare": quality.MAX_CLIPPED_SHARE,
        "maxTakeS": MAX_TAKE_S,
    }
