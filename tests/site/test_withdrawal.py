"""A withdrawal, left to real workers on PostgreSQL, Redis and a bucket."""

import contextlib
import io
import tarfile

from tests.needs import need_module
from tests.site.running import Site
from tests.site.servers import Bucket, Postgres, Redis
from tests.waiting import wait_for


def test_the_model_and_the_release_are_made_again_without_the_voice(tmp_path):
    need_module("torch")
    with contextlib.ExitStack() as stack:
        postgres, redis, bucket = (
            stack.enter_context(contextlib.closing(each())) for each in (Postgres, Redis, Bucket)
        )
        site = Site(tmp_path, DATABASE_URL=postgres.url, REDIS_URL=redis.url, **bucket.environment)
        stack.callback(site.stop)
        leaves, _stays = (site.record_enough_to_train(may_publish=True) for _ in range(2))
        site.query("UPDATE corpus_speaker SET split = 'train'; UPDATE corpus_clip SET split = 'train'")
        wait_for(lambda: not site.count("corpus_clip WHERE checked_at IS NULL"))
        site.must_run("retrain", "--live")
        site.must_run("export_audio", "--format", "kaldi", "--publish")
        [(key, alias)] = site.query("SELECT key, alias FROM corpus_speaker ORDER BY id LIMIT 1")
        tainted = {name for name in bucket.names() if key in name or not name.startswith("clips/")}
        assert (site.serving(), site.count("training_trainedmodel_clips"), len(tainted)) == ("v1", 12, 12 + 2 + 1)

        assert leaves.as_owner("DELETE", "/api/mine").json() == {"erased_clips": 6}
        assert site.http.get("/releases/akylay-1.tar").status_code == 410
        release = wait_for(lambda: (got := site.http.get("/releases/akylay-2.tar")).is_success and got, seconds=120)
        with tarfile.open(fileobj=io.BytesIO(release.content)) as archive:
            assert sum(name.endswith(".wav") for name in archive.getnames()) == 6
        assert alias.encode() not in release.content
        wait_for(lambda: site.serving() != "v1", seconds=300)
        assert site.query("SELECT number FROM training_trainedmodel") == [(2,)]
        assert site.count("training_trainedmodel_clips") == 6
        wait_for(lambda: not tainted.intersection(bucket.names()))
        assert "Traceback" not in site.log
