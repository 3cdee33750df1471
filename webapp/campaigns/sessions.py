"""What one volunteer is asked to say."""

import math
import random
from dataclasses import dataclass

from django.db import models
from django.utils.translation import gettext_lazy as _

from kws.manifest import Source
from webapp.campaigns.models import Campaign, Prompt


class Manner(models.TextChoices):
    NORMAL = "normal", _("Say it as you usually would")
    QUIET = "quiet", _("Say it softly, without whispering")
    FAST = "fast", _("Say it quickly")
    FAR = "far", _("Say it from across the room")


@dataclass(frozen=True, slots=True)
class PlannedTake:
    text: str
    source: Source
    manner: Manner = Manner.NORMAL


# Two negatives for each positive, as training wants, and in every manner: a manner must not give the label away.
_WAKE_MANNERS = (*[Manner.NORMAL] * 3, Manner.QUIET, Manner.QUIET, Manner.FAST, Manner.FAR)
_CONFUSABLE_MANNERS = (Manner.NORMAL, Manner.NORMAL, Manner.QUIET, Manner.FAR, Manner.NORMAL, Manner.FAST)
_CONFUSABLES = 12


def plan_session(campaign: Campaign, rng: random.Random) -> list[PlannedTake]:
    prompts = list(campaign.prompts.all())
    lines = [PlannedTake(campaign.wake_word.text, Source.POSITIVE, manner) for manner in _WAKE_MANNERS]
    if confusables := [prompt for prompt in prompts if prompt.source == Source.CONFUSABLE]:
        for index, prompt in enumerate(_draw(confusables, _CONFUSABLES, rng)):
            lines.append(
                PlannedTake(prompt.text, Source.CONFUSABLE, _CONFUSABLE_MANNERS[index % len(_CONFUSABLE_MANNERS)])
            )
    sentences = [prompt for prompt in prompts if prompt.source == Source.BASE_NEG]
    lines += [PlannedTake(prompt.text, Source.BASE_NEG) for prompt in _long_and_other(sentences, rng)]
    rng.shuffle(lines)
    # One manner at a time, so that the volunteer crosses the room only once, at the end.
    return sorted(lines, key=lambda line: list(Manner).index(line.manner))


def _long_and_other(sentences: list[Prompt], rng: random.Random) -> list[Prompt]:
    """One of the longest third, and one of the rest: running speech teaches the model what to ignore."""
    by_length = sorted(sentences, key=lambda prompt: -len(prompt.text))
    third = math.ceil(len(by_length) / 3)
    return [rng.choice(group) for group in (by_length[:third], by_length[third:]) if group]


def _draw(prompts: list[Prompt], count: int, rng: random.Random) -> list[Prompt]:
    """Prompts in proportion to their weights, as evenly as whole numbers allow (systematic sampling)."""
    prompts = rng.sample(prompts, len(prompts))
    step = sum(prompt.weight for prompt in prompts) / count
    drawn: list[Prompt] = []
    covered = rng.random() * step
    for prompt in prompts:
        covered += prompt.weight
        drawn += [prompt] * (min(int(covered / step), count) - len(drawn))
    return rng.sample(drawn, len(drawn))
