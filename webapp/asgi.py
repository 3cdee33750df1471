"""Static files, then pages and the API through Django; audio streams through Channels."""

import gc

import django
from channels.routing import ProtocolTypeRouter, URLRouter
from django.conf import settings
from servestatic import ServeStaticASGI

from webapp.cli import use_site_settings

use_site_settings()
django.setup(set_prefix=False)

from webapp.live.urls import socket_patterns  # noqa: E402
from webapp.web.body_limit import BodyLimit  # noqa: E402  (these need Django set up)
from webapp.web.view_pool import PooledHandler  # noqa: E402

_http = ServeStaticASGI(BodyLimit(PooledHandler()), root=settings.STATIC_ROOT, prefix=settings.STATIC_URL)
application = ProtocolTypeRouter({"http": _http, "websocket": URLRouter(socket_patterns)})
gc.freeze()  # or each full collection would walk all of Django, while every stream waits
