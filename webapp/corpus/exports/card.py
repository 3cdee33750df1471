"""An export's data card: what the site adds to the library's counts, and reading it back for a page."""

import csv
import functools
import io
import tarfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from django.conf import settings
from django.urls import reverse
from django.utils import timezone

from kws.formats.exporting import CARD
from webapp.corpus.models import Export, Origin, Speaker
from webapp.corpus.traits import STATED_TRAITS
from webapp.storage.backend import store

# A trait is told only if this many speakers share it and every trait before it.
MIN_GROUP = 5
_MAX_BYTES = 1 << 18


@dataclass(frozen=True, slots=True)
class Block:
    """One of a paragraph, a list and a table."""

    text: str = ""
    items: list[str] = field(default_factory=list)
    rows: list[tuple[str, ...]] = field(default_factory=list)


def licences(export: Export) -> str:
    """Each part's own. The export's licence covers the volunteers' recordings alone."""
    if export.internal:
        own = "none. This export is internal: do not pass it on."
    elif export.clips.filter(origin=None).exists():
        own = f"{export.licence}, for volunteers' recordings."
    else:
        own = "see below. It holds no volunteers' recordings."
    lines = [f"- {terms}" for terms in terms_of_origins(export)]
    return "\n".join([own, *(["", "Other audio keeps its own:", "", *lines] if lines else [])])


def terms_of_origins(export: Export) -> list[str]:
    origins = Origin.objects.filter(pk__in=export.clips.values("origin")).order_by("name", "pk")
    return list(dict.fromkeys(map(_terms, origins)))


def misquotes(export: Export, origin: Origin) -> bool:
    """Whether the card in its file gives this import another name, licence or credit than it has now."""
    return not any(_terms(origin) in block.items for block in blocks(export))


def _terms(origin: Origin) -> str:
    licence = "synthetic voices" if origin.synthetic else origin.licence or "licence not known"
    credit = f". Credit: {origin.credit}" if origin.credit else ""
    return " ".join(f"{origin.name}: {licence}{credit}".replace("`", "").split())


def notes(export: Export) -> str:
    replaces = f"It replaces release {export.replaces}, which was recalled.\n\n" if export.replaces else ""
    return (
        f"{replaces}Speakers are pseudonyms, and none is in two splits. `speakers.csv` tells a trait only if at least "
        f"{MIN_GROUP} speakers share it. Do not try to identify anyone.\n\n"
        f"People may withdraw. Before each use, delete the speakers and clips listed at "
        f"{settings.SITE_URL}{reverse('removals')} with a date from {timezone.localdate(export.created_at)} on."
    )


def write_speakers(export: Export, path: Path) -> None:
    speakers = Speaker.objects.filter(pk__in=export.clips.values("speaker")).order_by("alias")
    told: dict[str, tuple[str, ...]] = {}
    untold = {
        alias: tuple(traits)
        for alias, *traits in speakers.exclude(**dict.fromkeys(STATED_TRAITS, "")).values_list("alias", *STATED_TRAITS)
    }
    for kept in range(len(STATED_TRAITS), 0, -1):
        groups = defaultdict(list)
        for alias, traits in untold.items():
            groups[traits[:kept]].append(alias)
        for traits, aliases in groups.items():
            if len(aliases) >= MIN_GROUP:
                told |= {alias: traits for alias in aliases if untold.pop(alias)}
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, ["speaker", "split", *STATED_TRAITS])
        table.writeheader()
        for alias, split in speakers.values_list("alias", "split").iterator():
            table.writerow(
                {"speaker": alias, "split": split, **dict(zip(STATED_TRAITS, told.get(alias, ()), strict=False))}
            )


def blocks(export: Export) -> list[Block]:
    """The card in the export's own file, without its header and title. Nothing, if the file cannot be read."""
    try:
        text = _stored_card(export.file_name, export.card_offset, export.size)
    except (OSError, tarfile.TarError):
        return []
    found = []
    for part in text.replace("`", "").strip().split("\n\n"):
        lines = part.splitlines()
        if part.startswith("|"):
            rows = [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]
            found.append(Block(rows=list(zip(rows[0], *rows[2:], strict=False))))  # transposed, to fit a phone
        elif part.startswith("- "):
            found.append(Block(items=[line.removeprefix("- ") for line in lines]))
        elif not part.startswith(("---", "# ")):
            found.append(Block(text=part))
    return found


@functools.lru_cache(maxsize=64)
def _stored_card(file_name: str, offset: int, size: int) -> str:
    start = io.BytesIO(b"".join(store.read(file_name, offset, min(size, offset + _MAX_BYTES))))
    with tarfile.open(fileobj=start, mode="r|") as archive:
        first = archive.next()
        content = archive.extractfile(first) if first and first.name.endswith(f"/{CARD}") else None
        return content.read().decode() if content else ""
