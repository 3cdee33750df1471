import re
import subprocess
import sys

import pytest

from tests.needs import ROOT


@pytest.mark.parametrize("parser", ["frames", "kaldi", "labels", "prompts", "withdrawals"])
def test_mutated_input_is_read_or_refused_within_the_caps(parser):
    done = subprocess.run(
        [sys.executable, "-m", "tests.fuzz", parser, "1000"], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert min(map(int, re.findall(r"\d+", done.stdout))) > 10  # both outcomes, or the mutations test nothing
