"""The console's page that says what an act will do, and asks before doing it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from django_stubs_ext import StrOrPromise

from webapp.web.admin_pages import page


@dataclass(frozen=True, slots=True)
class Question:
    title: StrOrPromise
    consequences: Sequence[StrOrPromise]
    button: StrOrPromise


def is_confirmed(request: HttpRequest) -> bool:
    return "confirmed" in request.POST


def ask(
    request: HttpRequest, question: Question, *, back: str, action: str = "", rows: Iterable[Model] = ()
) -> HttpResponse:
    """The answer goes to this same address, or with an `action` to the list at `back`, with these `rows` ticked."""
    return page(
        request, "console/confirm.html", title=question.title, question=question, back=back, action=action, rows=rows
    )
