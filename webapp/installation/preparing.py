"""What every command does first."""

import contextlib
import fcntl
import hmac
from collections.abc import Iterator

from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model

from kws.errors import InputError
from webapp.installation import storage_owner
from webapp.installation.models import Installation
from webapp.storage.backend import store

_ADVISORY_LOCK = 0x616B796C6169  # any number that is ours alone


@contextlib.contextmanager
def one_at_a_time() -> Iterator[None]:
    """Processes that start together, here or on other machines, take turns. One that dies gives up its turn."""
    with (settings.DATA_DIR / "start.lock").open("w") as lock, contextlib.ExitStack() as stack:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if connection.vendor == "postgresql":
            own = stack.enter_context(contextlib.closing(connection.copy()))
            own.cursor().execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
        yield


def prepare() -> None:
    """Migrate if need be, and refuse to go on unless the database, the storage and the speaker key belong together."""
    with one_at_a_time():
        if storage_owner.read().startswith(storage_owner.RESTORING):
            raise InputError("A restore was stopped half way. Run `akylai restore` again.")
        migrations = MigrationExecutor(connection)
        if migrations.migration_plan(migrations.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0)
        installation = Installation.objects.first() or _install()
        if not installation.key_print:  # the way out when a key is lost
            installation.key_print = key_print()
            installation.save()
        if storage_owner.read() != str(installation):
            raise InputError(
                f"The files in {store.address('')} are not this database's. Check AKYLAI_DATA, AKYLAI_BUCKET and "
                f"DATABASE_URL. If they do belong together, write {installation} "
                f"into {store.address(storage_owner.NAME)}."
            )
    if installation.key_print != key_print():
        raise InputError(
            "This is not the speaker key that the database was made with, so no volunteer's code would open their "
            f"recordings. Put the right key in AKYLAI_SPEAKER_KEY or in {settings.SPEAKER_KEY_FILE}. Backups hold it."
        )


@transaction.atomic
def _install() -> Installation:
    if not storage_owner.storage_is_unused():
        raise InputError(
            f"The database is new, but {store.address('')} is in use by a site. Set DATABASE_URL to that site's "
            "database, or give a new site its own AKYLAI_DATA and bucket."
        )
    installation = Installation.objects.create(key_print=key_print())
    storage_owner.write(str(installation))
    return installation


def require_site() -> None:
    if not has_rows(Installation):
        raise InputError(f"There is no site in {settings.DATA_DIR}. Set AKYLAI_DATA as for `akylai serve`.")


def has_rows(model: type[Model]) -> bool:
    """False also if there is no such table yet."""
    return model._meta.db_table in connection.introspection.table_names() and model._default_manager.exists()


def key_print() -> str:
    return hmac.digest(settings.SPEAKER_KEY.encode(), b"print", "sha256").hex()
