"""Runs views on a few lasting threads.

Django's own ASGI handler gives each request a new thread and a new database connection, and changes thread twice for
each middleware. A crowd then costs several times the CPU, starves its own SQLite writers, and can use up PostgreSQL's
connections. Bodies and downloads still go through the event loop, so a slow phone holds no thread.
"""

from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from asgiref.sync import sync_to_async
from django.conf import settings
from django.core.handlers.asgi import ASGIHandler
from django.db import close_old_connections
from django.http import HttpRequest, HttpResponseBase

T = TypeVar("T")

_threads = ThreadPoolExecutor(settings.VIEW_THREADS, "view")


def in_pool(work: Callable[[], T]) -> Awaitable[T]:
    def with_sound_connection() -> T:
        close_old_connections()
        try:
            return work()
        finally:
            close_old_connections()

    return sync_to_async(with_sound_connection, thread_sensitive=False, executor=_threads)()


class PooledHandler(ASGIHandler):
    def __init__(self) -> None:
        self.load_middleware(is_async=False)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        await self.handle(scope, receive, send)

    async def run_get_response(self, request: HttpRequest) -> HttpResponseBase:
        return await in_pool(lambda: self.get_response(request))
