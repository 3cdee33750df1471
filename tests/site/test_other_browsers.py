"""Capture in Firefox and WebKit. Their test microphones give tones, so these record with the button."""

import contextlib
import os
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.firefox.service import Service as FirefoxService
from selenium.webdriver.webkitgtk.service import Service as WebKitService

from kws.audio import read_audio
from tests.needs import need_program
from tests.waiting import wait_for


@contextlib.contextmanager
def running(command, **options):
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture
def environment(tmp_path):
    """A screen and a sound card that lead nowhere."""
    xvfb, pulseaudio = need_program("Xvfb"), need_program("pulseaudio")
    socket = tmp_path / "sound"
    home = os.environ | {"HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path), "PULSE_SERVER": f"unix:{socket}"}
    modules = ["-L", "module-null-sink", "-L", f"module-native-protocol-unix auth-anonymous=1 socket={socket}"]
    with (
        running([xvfb, "-displayfd", "1", "-nolisten", "tcp"], stdout=subprocess.PIPE, text=True) as screen,
        running([pulseaudio, "-n", "--exit-idle-time=-1", "--use-pid-file=no", *modules], env=home),
    ):
        wait_for(socket.exists)
        yield home | {"DISPLAY": f":{screen.stdout.readline().strip()}"}


def firefox(environment):
    options = webdriver.FirefoxOptions()
    options.binary_location = need_program("firefox-esr", "firefox")
    options.set_preference("media.navigator.streams.fake", True)
    options.set_preference("media.navigator.permission.disabled", True)
    return webdriver.Firefox(options, FirefoxService(need_program("geckodriver"), env=environment))


def webkit(environment):
    driver, options = need_program("WebKitWebDriver"), webdriver.WebKitGTKOptions()
    options.binary_location = need_program(
        *map(str, Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser")), "MiniBrowser"
    )
    for flag in ("--automation", "--enable-media-stream=true", "--enable-mock-capture-devices=true"):
        options.add_argument(flag)
    return webdriver.WebKitGTK(options, WebKitService(driver, env=environment))


@pytest.mark.parametrize("launch", [firefox, webkit])
def test_a_take_arrives_with_sound_in_it(site, environment, launch):
    site.query("DELETE FROM corpus_clip")
    with launch(environment) as browser:
        browser.get(f"{site.url}/c/akylay/")

        def press(name):
            element = browser.find_element("id", name)
            wait_for(lambda: element.is_displayed() and element.is_enabled(), what=name)
            element.click()

        for name in ("adult", "agree", "manual", "skip", "record"):
            press(name)
        time.sleep(3)
        press("record")
        wait_for(lambda: browser.find_element("id", "stage").get_attribute("data-state") == "ready")
        if browser.find_element("id", "keep").is_displayed():  # a steady tone counts as noise
            press("keep")
        page = browser.find_element("tag name", "main")
        wait_for(lambda: site.count("corpus_clip") or browser.find_elements("id", "problem"), seconds=20)
        assert site.count("corpus_clip") == 1, page.text
    [(name,)] = site.query("SELECT audio_name FROM corpus_clip")
    samples = read_audio(site.data / "files" / name)
    assert len(samples) > 2 * 16000
    assert np.abs(samples).max() > 0.01
