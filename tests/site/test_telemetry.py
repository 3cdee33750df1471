"""Nothing reports to anybody. All of this runs with no network but its own loopback, and a new, empty home."""

import os
import subprocess
import sys

import pytest

from kws.models import STARTER_INT8
from tests.needs import ROOT, need_module, need_program

SITE_AND_COMMANDS = f"""
import os, pathlib, subprocess, sys
from tests.site.running import Site
from tests.waiting import wait_for

for name in [name for name in os.environ if "TELEMETRY" in name]:  # each process must see to it itself
    del os.environ[name]
site = Site(pathlib.Path("site").resolve())
try:
    assert site.serving() == "starter"
    site.volunteer().say()
    wait_for(lambda: site.count("corpus_clip WHERE score IS NOT NULL"))
    site.must_run("verify")
finally:
    site.stop()
subprocess.run([sys.executable, "-m", "kws", "detect", "{ROOT}/static/audio/sample.wav"], check=True)
"""


@pytest.fixture
def offline(tmp_path):
    """Runs Python code, and gives what it printed and the files that it left outside its working folder."""
    isolated = [need_program("unshare"), "--map-root-user", "--net"]
    if subprocess.run([*isolated, "true"], capture_output=True).returncode:
        pytest.skip("needs the right to make a network namespace")
    with_loopback = ["sh", "-c", f'{need_program("ip", "/usr/sbin/ip")} link set lo up && exec "$@"', "sh"]
    home = tmp_path / "home"
    home.mkdir()
    environment = {"PATH": os.environ["PATH"], "PYTHONPATH": str(ROOT), "HOME": str(home), "TMPDIR": str(home)}

    def run(code):
        command = [*isolated, *with_loopback, sys.executable, "-c", code]
        done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout, [str(path.relative_to(home)) for path in home.rglob("*") if path.is_file()]

    return run


def test_onnxruntime_left_to_itself_leaves_a_trace_that_these_tests_would_find(offline):
    assert offline(f"import onnxruntime; onnxruntime.InferenceSession('{STARTER_INT8}')")[1]


def test_the_site_and_the_commands_leave_no_device_id_and_no_queued_report(offline):
    assert offline(SITE_AND_COMMANDS)[1] == []


def test_the_hugging_face_client_is_told_to_report_nothing(offline):
    need_module("huggingface_hub")
    code = (
        "import kws.training.synthesis; from huggingface_hub import constants as c; print(c.HF_HUB_DISABLE_TELEMETRY)"
    )
    assert offline(code) == ("True\n", [])
