"""Importing audio as an organiser does: with the command, or through the console."""

import io
import json
import uuid
import zipfile

from django.core.management import call_command

from kws.audio import encode_wav
from tests.sounds import take
from webapp.corpus.imports import uploads
from webapp.jobs import running
from webapp.jobs.models import Job


def wav(seed):
    return encode_wav(take(seed))


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def import_audio(*arguments):
    output = io.StringIO()
    call_command("import_audio", *map(str, arguments), stdout=output, stderr=output)
    return output.getvalue()


def upload(organiser, files, **fields):
    """`files` has pairs of a name and its content. Returns the job, after it has run."""
    key = uuid.uuid4()
    for index, (_, content) in enumerate(files):
        for piece, start in enumerate(range(0, len(content), uploads.PIECE_BYTES)):
            address = f"/admin/corpus/clip/upload/{key}/{index}/{piece}/"
            organiser.put(address, content[start : start + uploads.PIECE_BYTES])
    listing = json.dumps([[name, len(content)] for name, content in files])
    organiser.post(
        "/admin/corpus/clip/import/akylay/", {"name": "../Radio", "upload": key, "listing": listing} | fields
    )
    running.run_queued()
    return Job.objects.first()


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()
