import numpy as np
import pytest

from kws.audio import encode_wav, read_audio
from kws.formats.shared import cutting
from kws.manifest import Recording, Segment, Source


@pytest.fixture
def recording(tmp_path):
    (tmp_path / "a.wav").write_bytes(encode_wav(np.random.default_rng(0).uniform(-0.5, 0.5, 16000 * 40)))
    return Recording("a", tmp_path / "a.wav")


@pytest.mark.parametrize("seed", range(10))
def test_each_cut_is_its_stretch_of_the_recording_and_covers_its_segment(recording, seed):
    rng, whole = np.random.default_rng(seed), read_audio(recording.path)
    starts = rng.uniform(0, 38, 8).round(2)
    segments = [Segment("s", recording, "x", Source.BASE_NEG, "", s, s + rng.uniform(0.1, 2)) for s in starts]
    cuts = list(cutting.cut_recording(segments))
    assert len(cuts) == 8
    for cut in cuts:
        first = round(cut.offset_s * 16000)
        assert (cut.samples == whole[first : first + len(cut.samples)]).all()
        assert cut.offset_s <= cut.segment.start_s
        assert first + len(cut.samples) >= round(cut.segment.end_s * 16000)


def test_neighbours_share_no_audio_and_a_segment_past_the_end_is_empty(recording):
    spans = [(5, 6), (6.5, 7), (40.5, 41)]
    cuts = cutting.cut_recording([Segment("s", recording, "x", Source.BASE_NEG, "", *span) for span in spans])
    assert [(cut.offset_s, len(cut.samples) / 16000) for cut in cuts] == [(4, 2.25), (6.25, 1.75), (39.5, 0)]


def test_background_pieces_add_up_to_the_recording(recording, monkeypatch):
    monkeypatch.setattr(cutting, "MAX_CLIP_S", 12)
    pieces = [cut.samples for cut in cutting.cut_recording([Segment("s", recording, "x", Source.PODCAST)])]
    assert [len(piece) / 16000 for piece in pieces] == [12, 12, 12, 4]
    assert (np.concatenate(pieces) == read_audio(recording.path)).all()
