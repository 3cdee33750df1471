import os

import pytest

import kws  # noqa: F401  (it turns telemetry off before any test imports onnxruntime)


@pytest.fixture(scope="session", autouse=True)
def offline(tmp_path_factory):
    """No test downloads a voice, or leaves synthetic speech in the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.setenv("HF_HOME", str(tmp_path_factory.mktemp("hub")))
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """These two listen in real time for minutes, so they start first, beside the tests that need the processor."""
    items.sort(key=lambda item: item.path.name not in ("test_loop.py", "test_recorder.py"))


def _fail_if_skipped(report):
    if report.skipped and os.environ.get("AKYLAI_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"No test may skip here: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped((yield))
