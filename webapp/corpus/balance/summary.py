"""The balance page's first screen: who has said the word in each split, and whom to recruit next."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django_stubs_ext import StrOrPromise

from kws.evaluation.gate import MIN_SPEAKERS
from kws.manifest import Split
from webapp.corpus.balance.clip_counts import ClipCounts, ClipGroup, total
from webapp.corpus.choices import SPLITS, AgeBand, Gender, Kind, Region
from webapp.corpus.splitting import choose_volunteer_split

_GENDERS = {"female": gettext_lazy("women"), "male": gettext_lazy("men"), "rest": gettext_lazy("other or not stated")}
# A group is short if it has under this part of an even share: a third for women or men, a sixth for an age band.
_SHORT = 2 / 3
_MAX_REGIONS = 3


@dataclass(frozen=True, slots=True)
class BarPart:
    name: str
    label: StrOrPromise
    speakers: int
    start_percent: float
    width_percent: float


@dataclass(frozen=True, slots=True)
class SplitBar:
    name: StrOrPromise
    speakers: int
    parts: list[BarPart]
    needed: int  # to judge a model; 0 if any number will do
    needed_percent: float


def bars(counts: ClipCounts) -> list[SplitBar]:
    """The real speakers of the wake word, on one scale."""
    genders = {split: counts.speakers_by("gender", _says_word, split) for split in SPLITS}
    percent_each = 100 / max(MIN_SPEAKERS + 1, *(by_gender.total() for by_gender in genders.values()))
    found = []
    for split, by_gender in genders.items():
        women, men = by_gender[Gender.FEMALE], by_gender[Gender.MALE]
        parts, before = [], 0
        for name, speakers in zip(_GENDERS, (women, men, by_gender.total() - women - men), strict=True):
            parts.append(BarPart(name, _GENDERS[name], speakers, before * percent_each, speakers * percent_each))
            before += speakers
        needed = MIN_SPEAKERS if split == Split.VALIDATION else 0
        found.append(SplitBar(SPLITS[split], before, parts, needed, needed * percent_each))
    return found


def volunteers_needed(counts: ClipCounts) -> int:
    """How many more must record until validation has enough speakers to judge a model."""
    lacking = MIN_SPEAKERS - counts.count(_says_word)[Split.VALIDATION].speakers
    recorded = counts.count(lambda group: group.kind == Kind.RECORDED)
    volunteers, needed = Counter({Split(split): tally.speakers for split, tally in recorded.items()}), 0
    while lacking > 0:
        split = choose_volunteer_split(volunteers)
        volunteers[split] += 1
        needed += 1
        if split is Split.VALIDATION:
            lacking -= 1
    return needed


def groups_to_recruit(counts: ClipCounts) -> Iterator[str]:
    """Those that are short among the speakers who told us."""
    for gender in _short(counts, "gender", [Gender.FEMALE, Gender.MALE]):
        yield str(_GENDERS[gender])
    if ages := _short(counts, "age_band", AgeBand.values):
        yield _("people aged %(ages)s") % {"ages": ", ".join(str(AgeBand(age).label) for age in ages)}
    if regions := _short(counts, "region", [region for region in Region.values if region != Region.ABROAD]):
        names = ", ".join(str(Region(region).label) for region in regions[:_MAX_REGIONS])
        yield _("people from these regions: %(regions)s") % {"regions": names}


def _short(counts: ClipCounts, trait: str, values: list[str]) -> list[str]:
    """The smallest first."""
    tallies = counts.real_speech_by(trait)
    speakers = {value: total(tallies[value].values()).speakers for value in values}
    enough = _SHORT * sum(speakers.values()) / len(values)
    return sorted((value for value in values if speakers[value] < enough), key=speakers.__getitem__)


def _says_word(group: ClipGroup) -> bool:
    return group.is_real_positive
