"""The page in examples/web, set up as docs/web-pages.md says and served as plain files."""

import io
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from playwright.sync_api import expect

from kws import Detector
from kws.audio import decode
from kws.models import STARTER, STARTER_INT8
from kws.training.export.side_files import write_side_files
from tests.needs import ROOT
from tests.speech import spoken

_RUNTIME = "node_modules/onnxruntime-web/dist"
_POSTERIORS = """async ([model, samples]) => {
  const push = (await (await import("./detector.js")).loadDetector(model, "model.json")).stream();
  const all = [];
  for (let at = 0; at + 1280 <= samples.length; at += 1280)
    all.push(...(await push(Float32Array.from(samples.slice(at, at + 1280)))).posteriors);
  return all;
}"""
_REFUSE_16_KHZ = """const connect = AudioContext.prototype.createMediaStreamSource;
AudioContext.prototype.createMediaStreamSource = function (stream) {
  if (this.sampleRate === 16000) throw new DOMException("Another rate", "NotSupportedError");
  return connect.call(this, stream);
};"""


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    if not (ROOT / _RUNTIME).exists():
        pytest.skip("needs `npm ci`")
    folder = shutil.copytree(ROOT / "examples/web", tmp_path_factory.mktemp("web") / "page")
    (folder / _RUNTIME).mkdir(parents=True)
    for name in ("ort.wasm.min.mjs", "ort-wasm-simd-threaded.mjs", "ort-wasm-simd-threaded.wasm"):
        (folder / _RUNTIME / name).symlink_to(ROOT / _RUNTIME / name)
    shutil.copyfile(STARTER, folder / "float.onnx")
    write_side_files(shutil.copyfile(STARTER_INT8, folder / "model.onnx"), None)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_it_detects_offline_with_the_posteriors_of_python(browse, url):
    wav = spoken("Акылай")
    page, samples = browse(url, wav), decode(io.BytesIO(wav))[: 24 * 1280]
    for name, path in {"model.onnx": STARTER_INT8, "float.onnx": STARTER}.items():
        heard = page.evaluate(_POSTERIORS, [name, samples.tolist()])
        np.testing.assert_allclose(heard, Detector.load(path).posteriors(samples), atol=0.03)
        assert max(heard) > 0.9
    page.get_by_role("button").click()
    expect(page.get_by_role("status")).to_contain_text("Say «Акылай»", timeout=30_000)
    page.context.set_offline(True)
    expect(page.get_by_role("listitem").first).to_contain_text("«Акылай» at", timeout=30_000)


def test_it_resamples_where_the_browser_will_not(browse, url):
    page = browse(url, spoken("Акылай"), script=_REFUSE_16_KHZ)
    page.get_by_role("button").click()
    expect(page.get_by_role("listitem").first).to_contain_text("«Акылай» at", timeout=30_000)
