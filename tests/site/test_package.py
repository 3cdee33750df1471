"""The packages, installed far from the checkout: the whole project runs the whole loop, and `kws` alone is small."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.needs import ROOT, need_module, need_program
from tests.site.running import Site, outside_environment
from tests.waiting import wait_for

SOURCES = ("kws", "webapp", "static", "templates", "pyproject.toml", "README.md", "LICENSE", "NOTICE", ".gitignore")
SAMPLE = ROOT / "static/audio/sample.wav"
# `make test-newest` installs what pyproject.toml allows, as a plain `pip install` does.
LOCKED = [] if os.environ.get("AKYLAI_NEWEST") else ["--constraint", ROOT / "constraints.txt"]


def attempt(*command, cwd):
    return subprocess.run(
        command, cwd=cwd, env=outside_environment() | {"PYTHONPATH": ""}, capture_output=True, text=True
    )


def run(*command, cwd):
    done = attempt(*command, cwd=cwd)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pip(*arguments, cwd):
    run(sys.executable, "-m", "pip", *arguments, *LOCKED, cwd=cwd)


def new_venv(folder):
    """Its programs and its packages."""
    run(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=folder)
    return folder / "venv/bin", next(folder.glob("venv/lib/*/site-packages"))


def carries_the_credits(packages):
    return [path.read_text() for path in packages.glob("akylai*/licenses/NOTICE")] == [(ROOT / "NOTICE").read_text()]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a commit, so that what git ignores is missing here too."""
    folder, git = tmp_path_factory.mktemp("repository"), need_program("git")
    for name in SOURCES:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, folder / name, symlinks=True)
        else:
            shutil.copy(ROOT / name, folder / name)
    for step in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=Test", "-c", "user.email=test@example.org", "commit", "-mall"],
    ):
        run(git, *step, cwd=folder)
    return folder


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_package_records_retrains_and_detects(repository, tmp_path, way):
    programs, packages = new_venv(tmp_path)

    def lend_our_libraries():
        (packages / "lent.pth").write_text(sysconfig.get_path("purelib"))

    if way == "wheel":  # with what it declares and no more, which proves that to be enough
        pip("wheel", "--no-deps", repository, cwd=tmp_path)
        pip("--python", programs / "python", "install", "--no-compile", *tmp_path.glob("*.whl"), cwd=tmp_path)
    else:
        need_module("torch")
        pip("--python", programs / "python", "install", "--no-deps", f"git+file://{repository}", cwd=tmp_path)
        lend_our_libraries()
    where = run(programs / "python", "-c", "import webapp; print(webapp.__file__)", cwd=tmp_path)
    assert where.startswith(str(packages))
    assert carries_the_credits(packages)
    site = Site(tmp_path, program=[programs / "akylai"], PYTHONPATH="")
    try:
        assert ("Retraining is off" in site.log) == (way == "wheel")
        assert "Жаздыруу" in site.http.get("/c/akylay/").text
        for path in (
            "/admin/login/",
            "/demo/akylay/model-int8.onnx",
            "/static/js/demo/page.js",
            "/static/admin/css/base.css",
        ):
            assert site.http.get(path).status_code == 200
        assert site.serving() == "starter"
        site.record_enough_to_train()
        wait_for(lambda: site.count("corpus_clip WHERE level_dbfs IS NOT NULL") == 6)
        for audio in (packages / "webapp/static/audio/sample.wav", as_m4a(tmp_path)):
            assert len(run(programs / "kws", "detect", audio, cwd=tmp_path).splitlines()) == 1
        assert "Traceback" not in site.log
        need_module("torch")
        if way == "wheel":
            site.stop()
            lend_our_libraries()  # torch
            site.start()
        site.must_run("retrain", "--steps", "5", "--live")
        wait_for(lambda: site.serving() == "v1")
    finally:
        site.stop()
    assert "Traceback" not in site.log
    assert len(list(site.data.glob("files/models/*.onnx"))) == 2


def as_m4a(folder):
    run(need_program("ffmpeg"), "-i", SAMPLE, "sample.m4a", cwd=folder)
    return folder / "sample.m4a"


def test_the_detector_alone_is_small_and_says_how_to_get_what_it_lacks(repository, tmp_path):
    programs, packages = new_venv(tmp_path)
    pip("--python", programs / "python", "install", f"git+file://{repository}#subdirectory=kws", cwd=tmp_path)
    assert sum(path.stat().st_size for path in packages.rglob("*") if path.is_file()) < 180e6
    assert not [name for name in ("webapp", "django", "celery") if (packages / name).exists()]
    assert carries_the_credits(packages)
    assert len(run(programs / "kws", "detect", SAMPLE, cwd=tmp_path).splitlines()) == 1
    modules = "kws.devices.wyoming_server, kws.evaluation.suite"
    run(programs / "python", "-c", f"import {modules}", cwd=tmp_path)

    untrained = attempt(programs / "kws", "train", "--word", "alexa", "--out", "alexa.onnx", cwd=tmp_path)
    assert re.search(r"`train` extra.*akylai-kws\[train\]", untrained.stderr, re.DOTALL), untrained.stderr
    m4a = as_m4a(tmp_path)
    refused = attempt(programs / "kws", "detect", m4a, cwd=tmp_path)
    assert "`formats` extra" in refused.stderr
    python, _, _, *advised = shlex.split(refused.stderr.splitlines()[-1])
    pip("--python", python, *advised, "--no-compile", cwd=tmp_path)  # this environment has no pip of its own
    assert len(run(programs / "kws", "detect", m4a, cwd=tmp_path).splitlines()) == 1


def requirements(path):
    """What users can install: the dependencies and extras, less those for developers and the package itself."""
    project = tomllib.loads((ROOT / path).read_text())["project"]
    extras = [
        each for name, each in project["optional-dependencies"].items() if name not in ("test", "loaders", "lint")
    ]
    wanted = (Requirement(line) for lines in (project["dependencies"], *extras) for line in lines)
    return {canonicalize_name(each.name): each.specifier for each in wanted if each.name != project["name"]}


def test_every_library_that_users_install_is_bounded_and_locked():
    lines = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if not line.startswith("#")]
    locked = {canonicalize_name(name): version for name, version in (line.split("==") for line in lines)}
    for name, versions in requirements("pyproject.toml").items():
        assert locked[name] in versions
        assert "999999" not in versions, f"{name} has no upper bound"
    assert not LOCKED or metadata.version("django") == locked["django"]


def test_the_detector_alone_asks_for_the_same_versions_as_the_project():
    assert requirements("kws/pyproject.toml").items() <= requirements("pyproject.toml").items()
