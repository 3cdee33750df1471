"""How `make run` chooses its Python. Other versions and systems are played by small scripts."""

import shutil
import subprocess
import sys

import pytest

from tests.needs import ROOT, need_program

PYTHON = """#!{real} -S
import pathlib, sys
if sys.argv[1] == "-c":
    sys.version_info, sys.executable = {version}, __file__
    exec(sys.argv[2])
else:  # -m venv .venv
    pathlib.Path(".venv/bin").mkdir(parents=True)
    pathlib.Path(".venv/bin/python").symlink_to(__file__)
    for name in ("bin/pip", "pyvenv.cfg"):
        pathlib.Path(".venv", name).touch()
"""


class Machine:
    def __init__(self, folder):
        self.folder, self.programs = folder, folder / "programs"
        self.programs.mkdir()
        for name in ("cut", "rm", "touch"):
            (self.programs / name).symlink_to(need_program(name))
        shutil.copy(ROOT / "Makefile", folder)
        shutil.copytree(ROOT / "scripts", folder / "scripts")
        self.answer(uname='[ "$1" = -s ] && echo Linux || echo x86_64', getconf="echo glibc 2.36")

    def answer(self, **programs):
        for name, command in programs.items():
            self._add(name, f"#!/bin/sh\n{command}")

    def install(self, name, version):
        self._add(name, PYTHON.format(real=sys.executable, version=version))

    def make(self, *arguments):
        """The name of the Python in .venv, or the complaint."""
        command = [need_program("make"), ".venv/pyvenv.cfg", *arguments]
        done = subprocess.run(command, cwd=self.folder, env={"PATH": self.programs}, capture_output=True, text=True)
        return done.stderr if done.returncode else (self.folder / ".venv/bin/python").resolve().name

    def _add(self, name, text):
        (self.programs / name).write_text(text)
        (self.programs / name).chmod(0o755)


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.mark.parametrize("default", [(3, 9), (3, 15)])
def test_a_python_that_works_is_found_or_asked_for(machine, default):
    machine.install("python3", default)
    assert "needs Python 3.11 to 3.14" in machine.make()
    assert f"It is Python 3.{default[1]}" in machine.make("PYTHON=python3")
    assert not (machine.folder / ".venv").exists()
    machine.install("python3.12", (3, 12))
    assert machine.make() == "python3.12"


def test_a_retry_honours_the_named_python_and_later_runs_keep_it(machine):
    machine.install("python3", (3, 11))
    machine.install("other", (3, 13))
    assert machine.make() == "python3"
    assert machine.make("PYTHON=other") == "other"
    installed = machine.folder / ".venv/has-site"
    installed.touch()
    assert (machine.make(), machine.make("PYTHON=other"), installed.exists()) == ("other", "other", True)


@pytest.mark.parametrize(
    ("answers", "needed"),
    [
        ({"uname": "echo Darwin", "sysctl": "exit 1", "sw_vers": "echo 15.1"}, "Apple silicon"),
        ({"uname": "echo Darwin", "sysctl": "echo 1", "sw_vers": "echo 13.6.1"}, "macOS 14"),
        ({"getconf": "exit 1"}, "glibc 2.28"),
        ({"uname": '[ "$1" = -s ] && echo Linux || echo armv7l'}, "64-bit"),
    ],
)
def test_a_system_without_the_libraries_is_told_so_before_anything_is_installed(machine, answers, needed):
    machine.install("python3", (3, 12))
    machine.answer(**answers)
    assert needed in machine.make()
    assert not (machine.folder / ".venv").exists()
