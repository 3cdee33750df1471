from kws.cli.progress import progress_bar
from kws.progress import Progress


def test_each_note_has_a_line_of_its_own_also_in_a_log(capsys):
    with progress_bar() as report:
        report(Progress("Reading", 0.1, note="Left out a.wav."))
        report(Progress("Reading", 0.2))
        report(Progress("Reading", 0.3, note="Left out b.wav."))
    printed = capsys.readouterr()
    assert (printed.out, printed.err.split("\n")[:2]) == ("", ["Left out a.wav.", "Left out b.wav."])
