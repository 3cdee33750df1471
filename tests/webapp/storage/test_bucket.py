import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus

import pytest
import trustme
from django.core.files.base import ContentFile
from moto.server import create_backend_app
from werkzeug.serving import make_server
from werkzeug.wrappers import Response

from webapp.storage.bucket import BucketStorage


@pytest.fixture
def bucket(monkeypatch, tmp_path):
    """Over https, on a store that refuses the checksums which only Amazon is sure to know."""
    s3 = create_backend_app("s3")

    def strict(request, start_response):
        is_chunked = "aws-chunked" in request.get("HTTP_CONTENT_ENCODING", "")
        has_checksum = any("CHECKSUM" in header for header in request)
        answer = Response(status=HTTPStatus.NOT_IMPLEMENTED) if is_chunked or has_checksum else s3
        return answer(request, start_response)

    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    server = make_server("127.0.0.1", 0, strict, threaded=True, ssl_context=context)
    for name, value in {
        "AWS_ENDPOINT_URL": f"https://127.0.0.1:{server.port}",
        "AWS_CA_BUNDLE": str(tmp_path / "authority.pem"),
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_PROXY": "127.0.0.1",
    }.items():
        monkeypatch.setenv(name, value)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    s3.test_client().put("/voices")
    yield BucketStorage(bucket_name="voices")
    server.shutdown()


def test_threads_save_read_and_delete_small_and_large_files_over_https(bucket):
    files = {f"clips/{n}.wav": bytes([n]) * n for n in range(12)} | {"clips/large.tar": bytes(range(256)) * 40_000}

    def round_trip(name):
        bucket.save(name, ContentFile(files[name]))
        return b"".join(bucket.read(name)), bucket.size(name)

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(round_trip, files)) == [(content, len(content)) for content in files.values()]
    assert b"".join(bucket.read("clips/large.tar", 257, 260)) == bytes([1, 2, 3])
    assert {name for name, _ in bucket.walk("clips")} == set(files)
    for name in (*files, "clips/never.wav"):
        bucket.delete(name)
    assert list(bucket.walk("clips")) == []
    with pytest.raises(FileNotFoundError):
        bucket.size("clips/1.wav")
