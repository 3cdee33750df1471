"""This process's view of which model is live. It asks the database, so every web process follows without a restart."""

import asyncio
import logging
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from django.core import signing
from django.db import Error as DatabaseError
from django.db import connection

from kws import Detector
from kws.errors import InputError
from webapp.campaigns.models import WakeWord
from webapp.training.models import TrainedModel
from webapp.training.serving import Choice, live_choice

logger = logging.getLogger(__name__)

_REFRESH_S = 1.0
_PREVIEW_LIFE_S = 12 * 3600
# A thread of its own: on Django's sync thread, a slow view would hold up new streams.
_database_thread = ThreadPoolExecutor(1, "registry")


@dataclass(frozen=True, slots=True)
class Served:
    version: str
    detector: Detector


def preview_ticket(model: TrainedModel) -> str:
    return signing.dumps(model.pk, salt="preview")


def find_choice(slug: str, preview: str = "") -> Choice | None:
    if not preview:
        word = WakeWord.objects.filter(slug=slug).first()
        return live_choice(word) if word else None
    try:
        model_id = signing.loads(preview, salt="preview", max_age=_PREVIEW_LIFE_S)
    except signing.BadSignature:
        return None
    model = TrainedModel.objects.filter(pk=model_id, wake_word__slug=slug).first()
    return Choice.of(model) if model else None


class Slot:
    """The model for one wake word, or for one preview."""

    def __init__(self, slug: str, preview: str) -> None:
        self._slug, self._preview = slug, preview
        self._served: Served | None = None
        self._refresh: asyncio.Future[None] | None = None
        self._refreshed_s = -_REFRESH_S
        self._failure = ""

    def current(self) -> Served | None:
        """What was live a moment ago. This never waits."""
        if time.monotonic() - self._refreshed_s >= _REFRESH_S and (self._refresh is None or self._refresh.done()):
            self._refresh = asyncio.get_running_loop().run_in_executor(_database_thread, self._look_up)
        return self._served

    async def fresh(self) -> Served | None:
        self.current()
        if self._refresh:
            await asyncio.wait([self._refresh], timeout=2 if self._served else None)
        return self._served

    def _look_up(self) -> None:
        try:
            choice = find_choice(self._slug, self._preview)
            served = Served(choice.version, choice.load()) if choice else None
            if served != self._served:
                self._served = served
            self._failure = ""
        except (DatabaseError, InputError, OSError) as error:  # keep serving the model that is loaded
            if str(error) != self._failure:
                logger.error("The live model was not refreshed: %s", error)
            self._failure = str(error)
            connection.close()
        self._refreshed_s = time.monotonic()


_slots: dict[tuple[str, str], Slot] = {}


async def open_slot(slug: str, preview: str) -> Slot | None:
    slot = _slots.setdefault((slug, preview), Slot(slug, preview))
    served = await slot.fresh()
    if served is None or preview:  # only live models stay, so made-up names cannot fill the memory
        _slots.pop((slug, preview), None)
    return slot if served else None
