"""All settings. What differs between sites comes from the environment: see docs/deployment.md."""

from pathlib import Path
from typing import Any

import django_stubs_ext

from webapp.config import environment as env
from webapp.config.keys import kept_secret
from webapp.config.lan import lan_address

django_stubs_ext.monkeypatch()

PACKAGE_DIR = Path(__file__).resolve().parent
_IN_WHEEL = (PACKAGE_DIR / "templates").is_dir()
ASSETS_DIR = PACKAGE_DIR if _IN_WHEEL else PACKAGE_DIR.parent
_data = "~/akylai-data" if _IN_WHEEL else str(ASSETS_DIR / "data")
DATA_DIR = env.read("AKYLAI_DATA", env.private_folder, _data, expected="a folder that this user can write to")
SCRATCH_DIR = DATA_DIR / "scratch"
CACHE_DIR = DATA_DIR / "cache"  # synthetic voices and downloads: no recording of a volunteer, and not backed up
WITHDRAWALS_FILE = DATA_DIR / "withdrawals.txt"

DEBUG = env.flag("AKYLAI_DEBUG", default=False)
SECRET_KEY = env.text("SECRET_KEY") or kept_secret(DATA_DIR / "keys/secret_key")
# Separate from SECRET_KEY, which may be changed at any time. Without this key, no volunteer can find their clips.
SPEAKER_KEY_FILE = DATA_DIR / "keys/speaker_key"
SPEAKER_KEY = env.text("AKYLAI_SPEAKER_KEY") or kept_secret(SPEAKER_KEY_FILE)
METRICS_TOKEN = env.text("AKYLAI_METRICS_TOKEN") or kept_secret(DATA_DIR / "keys/metrics_token")

LAN = lan_address() if env.text("AKYLAI_LAN") == "auto" else env.text("AKYLAI_LAN")
HOST = LAN or env.text("AKYLAI_HOST", "127.0.0.1")
PORT = env.number("PORT", 8000)
_local = f"https://{LAN}:{PORT}" if LAN else f"http://127.0.0.1:{PORT}"
_site = env.read("AKYLAI_URL", env.site_address, _local, expected="like https://voice.example.org, with no path")
SITE_URL = _site.geturl()
ALLOWED_HOSTS = [_site.hostname or "", "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [SITE_URL]
TRUSTED_PROXIES = env.read("AKYLAI_PROXY", env.networks, "127.0.0.1,::1", expected="IP addresses or networks")
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = LANGUAGE_COOKIE_SECURE = _site.scheme == "https"
SECURE_SSL_HOST = _site.netloc
# Not for localhost, where a browser would then refuse every other program's plain HTTP.
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if SECURE_SSL_REDIRECT and _site.hostname != "localhost" else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = True
SILENCED_SYSTEM_CHECKS = ["security.W021"]  # entering a domain in browsers' preload lists is for its owner to decide

INSTALLED_APPS = [
    "webapp.operations",
    "webapp.console",
    "webapp.rights",
    "webapp.live",
    "webapp.training",
    "webapp.corpus",
    "webapp.campaigns",
    "webapp.jobs",
    "webapp.installation",
    "webapp.console.admin_config.ConsoleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
]
MIDDLEWARE = [
    "webapp.operations.probes.middleware",
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "webapp.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "media-src": ["'self'", "blob:"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
        "object-src": ["'none'"],
    }
}
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "UserAttributeSimilarity")
]
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"

_database: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "akylai.sqlite3"}
if env.text("DATABASE_URL"):
    _database = env.read("DATABASE_URL", env.database, "", expected="like postgres://user:password@host/database")
if _password := env.read("DATABASE_PASSWORD_FILE", env.file_content, "", expected="a file that can be read"):
    _database["PASSWORD"] = _password
if _database["ENGINE"].endswith("sqlite3"):
    _database["OPTIONS"] = {
        # Writers queue instead of failing at once; a commit is on disk; a deleted row is overwritten.
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    }
DATABASES = {"default": _database | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}
# Each has a database connection. Python runs one at a time, so more help only while they wait for other machines.
VIEW_THREADS = 4 if _database["ENGINE"].endswith("sqlite3") else 12
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

MEDIA_ROOT = DATA_DIR / "files"  # no URL leads here: views check who asks
STORAGES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "webapp.storage.backend.FolderStorage"},
    "staticfiles": {"BACKEND": "servestatic.storage.CompressedStaticFilesStorage"},
}
if _bucket := env.text("AKYLAI_BUCKET"):  # its address and credentials are boto3's own AWS_ variables
    STORAGES["default"] = {"BACKEND": "webapp.storage.bucket.BucketStorage", "OPTIONS": {"bucket_name": _bucket}}
STATIC_URL = "/static/"
STATIC_ROOT = DATA_DIR / "collected-static"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
# The longest take, 15 s, is 2.9 MB from a 96 kHz microphone.
DATA_UPLOAD_MAX_MEMORY_SIZE = FILE_UPLOAD_MAX_MEMORY_SIZE = 4 * 1024 * 1024
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000  # a campaign's form has 5 for each of up to 500 prompts

LANGUAGE_CODE = "ky"
LANGUAGES = [("ky", "Кыргызча"), ("ru", "Русский"), ("en", "English")]
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
LOCALE_PATHS = [PACKAGE_DIR / "locale"]
TIME_ZONE = env.read("AKYLAI_TIME_ZONE", env.time_zone, "Asia/Bishkek", expected="a time zone, like Asia/Bishkek")

RETRAIN_STEPS = env.number("AKYLAI_RETRAIN_STEPS", 0) or None  # for a retrain that names none; None is the library's
RETRAIN_SYNTHESISE = env.flag("AKYLAI_SYNTHESISE", default=True)  # add synthetic voices where the data have too few

# The handler of each kind of job: a function that takes a `Run`, and the job's arguments as keywords. Rows outlive
# upgrades, so it must go on taking the arguments that earlier versions stored.
JOB_HANDLERS = {
    "retrain": "webapp.training.retraining.retrain",
    "synthesise": "webapp.training.synthesising.synthesise",
    "import": "webapp.corpus.imports.jobs.run_import",
    "fetch_speech": "webapp.corpus.imports.jobs.fetch_speech",
    "export": "webapp.corpus.exports.job.run_export",
}

BROKER_DIR = DATA_DIR / "broker"
if _redis_url := env.read("REDIS_URL", env.broker, "", expected="like redis://host:6379/0"):
    CELERY_BROKER_URL = _redis_url
    CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = {"socket_connect_timeout": 1}
else:
    BROKER_DIR.mkdir(exist_ok=True)
    CELERY_BROKER_URL = "filesystem://localhost"
    CELERY_BROKER_TRANSPORT = "webapp.jobs.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(BROKER_DIR),
        "data_folder_out": str(BROKER_DIR),
        "control_folder": str(BROKER_DIR / "control"),
        "polling_interval": 0.1,
    }
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
# The tasks that the scheduler sends, and how many seconds apart. Each finds its work in the database, so it is safe to
# run at any time, and a lost message only means a wait until the next.
SWEEPS = {
    "webapp.jobs.tasks.sweep": 10,
    "webapp.corpus.tasks.featurise": 10,
    "webapp.corpus.tasks.sweep": 60,
    "webapp.training.tasks.score": 10,
    "webapp.training.tasks.sweep": 10,
    "webapp.rights.tasks.sweep": 30,
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        # At INFO, uvicorn names the address of every socket, even with its access log off.
        "uvicorn": {"level": "WARNING"},
    },
}

# Demo streams in one web process. A slow core is full sooner; a classroom shares one address.
MAX_STREAMS = env.number("AKYLAI_MAX_STREAMS", 600)
MAX_STREAMS_PER_ADDRESS = env.number("AKYLAI_MAX_STREAMS_PER_ADDRESS", 100)
