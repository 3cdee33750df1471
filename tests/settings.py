"""The site's settings, with a data folder of their own. DATABASE_URL and REDIS_URL choose the servers as usual."""

import atexit
import os
import shutil
import tempfile

os.environ["AKYLAI_DATA"] = tempfile.mkdtemp(prefix="akylai-tests-")
atexit.register(shutil.rmtree, os.environ["AKYLAI_DATA"], ignore_errors=True)
os.environ.update(AKYLAI_SYNTHESISE="0", AKYLAI_RETRAIN_STEPS="5")

from webapp.settings import *  # noqa: E402, F403
from webapp.settings import DATA_DIR, DATABASES  # noqa: E402

DATABASES["default"]["CONN_MAX_AGE"] = 0  # or a thread that is left over keeps the test database from being dropped
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):  # in a file, so that threads lock it as they really do
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
