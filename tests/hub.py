"""A local server with a small FLEURS in the layout of the Hugging Face hub."""

import io
import tarfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import soundfile

from kws.formats.shared.tar_streams import add_member

ROOT = "/datasets/google/fleurs/resolve/main/data/ky_kg/"
SENTENCE_S = 1
# Each is a file of noise, named after its part and its place here.
TEXTS = {
    "dev": ['"Ооба, деди ал.', "АКЫЛАЙ, кел!", "Күн жылуу."],
    "test": ["Бул Акылайдын китеби.", "Акыл менен иште.", "Саат канча?"],
    "train": [f"Сүйлөм {number}." for number in range(12)],
}


def fleurs_files():
    files, rng = {}, np.random.default_rng(0)
    for part, texts in TEXTS.items():
        rows = [f"{n}\t{part}{n}.wav\t{text}\t{text.lower()}\tа б |\t16000\tFEMALE\n" for n, text in enumerate(texts)]
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w:gz") as tar:
            for number in range(len(texts)):
                wav = io.BytesIO()
                soundfile.write(wav, rng.normal(0, 0.1, 16_000 * SENTENCE_S), 16_000, "FLOAT", format="WAV")
                add_member(tar, f"{part}/{part}{number}.wav", io.BytesIO(wav.getvalue()), len(wav.getvalue()))
        files |= {f"{part}.tsv": "".join(rows).encode(), f"audio/{part}.tar.gz": archive.getvalue()}
    return files


class Hub(BaseHTTPRequestHandler):
    """Like the real one, it redirects to where the files lie."""

    def do_GET(self):
        hub, name = self.server, self.path.removeprefix("/files/")
        if self.path.startswith(ROOT):
            return self.answer(302, b"", Location=f"/files/{self.path.removeprefix(ROOT)}")
        if name not in hub.files:
            return self.answer(404, b"")
        content, asked = hub.files[name], self.headers["Range"] if hub.takes_ranges else None
        start = int(asked.removeprefix("bytes=").removesuffix("-")) if asked else 0
        if start >= len(content):
            return self.answer(416, b"")
        hub.starts.append((name, start))
        end = hub.breaks_at.get(name, len(content))
        return self.answer(206 if asked else 200, content[start:end], length=len(content) - start)

    def answer(self, status, body, length=0, **headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": length}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving(monkeypatch):
    """Set `breaks_at[name]` to cut a file off at a byte. `starts` lists what was asked for, and from which byte."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.files, hub.breaks_at, hub.starts, hub.takes_ranges = fleurs_files(), {}, [], True
        hub.handle_error = lambda *_: None  # a client that has enough hangs up
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        thread = threading.Thread(target=hub.serve_forever, args=[0.01])
        thread.start()
        try:
            yield hub
        finally:
            hub.shutdown()
            thread.join()
