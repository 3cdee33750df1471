"""The database as lines of JSON, which fit SQLite and PostgreSQL alike, and later versions by way of migrations."""

import contextlib
import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, Any

from django.apps import apps
from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder

# They describe one machine at one time.
_LEFT_OUT = (
    "sessions.session",
    "jobs.workerheartbeat",
    "installation.installation",
    "corpus.listcopy",
    "training.heldclips",
)
_BATCH = 2000


@contextlib.contextmanager
def snapshot() -> Iterator[None]:
    """Queries in here see one moment, and hold up no writer."""
    with connection.cursor() as cursor:
        cursor.execute("BEGIN" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def schema() -> list[tuple[str, str]]:
    """The last migration of each app."""
    return list(MigrationExecutor(connection).loader.graph.leaf_nodes())


def dump(out: IO[bytes]) -> None:
    """Each line is some rows of one table."""
    for model in apps.get_models(include_auto_created=True):
        if model._meta.label_lower not in _LEFT_OUT:
            columns = [field.attname for field in model._meta.concrete_fields]
            rows = model._base_manager.order_by("pk").values_list(*columns).iterator()
            while batch := list(islice(rows, _BATCH)):
                line = {"table": model._meta.label_lower, "columns": columns, "rows": batch}
                out.write(json.dumps(line, default=str).encode() + b"\n")


def are_known(migrations: list[tuple[str, str]]) -> bool:
    return set(migrations) <= set(MigrationExecutor(connection).loader.graph.nodes)


def recreate(migrations: list[tuple[str, str]]) -> Apps:
    """Replace our tables by empty ones, as they were after these migrations, and give their models."""
    named = {*connection.introspection.django_table_names(), MigrationRecorder.Migration._meta.db_table}
    prefixes = tuple(f"{app.label}_" for app in apps.get_app_configs() if app.name.startswith("webapp."))
    with connection.schema_editor() as editor:
        for table in connection.introspection.table_names():
            if table in named or table.startswith(prefixes):  # an earlier version's tables had other names
                editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})
    models = MigrationExecutor(connection).migrate(migrations).apps
    for model in models.get_models():
        if model._base_manager.exists():  # a migration has added rows, which the backup has too
            model._base_manager.all().delete()
    return models


def load(lines: Iterable[bytes], models: Apps) -> None:
    """Call this in a transaction: rows may come before those that they refer to."""
    for line in map(json.loads, lines):
        model = models.get_model(line["table"])
        fields: list[Any] = [model._meta.get_field(column) for column in line["columns"]]
        for field in fields:
            field.auto_now = field.auto_now_add = False  # or every time would become now
        model._base_manager.bulk_create(
            model(**{field.attname: field.to_python(value) for field, value in zip(fields, row, strict=True)})
            for row in line["rows"]
        )
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), models.get_models()):
            cursor.execute(statement)
