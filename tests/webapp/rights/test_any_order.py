"""Whatever people and staff do, in whatever order: no public byte without permission, and nothing erased unasked.

`World` does each act through the site, and keeps its own account of what was agreed. It never asks the site's rule.
"""

import json
import random
from dataclasses import dataclass
from datetime import timedelta

import pytest
from django.utils import timezone

from tests.webapp import releases
from tests.webapp.trained import add_model
from webapp.campaigns.models import ConsentText
from webapp.corpus.models import Clip, Export
from webapp.training.models import TrainedModel

STEPS = 70
RETENTION = timedelta(days=3 * 366)


@dataclass(eq=False)
class Owner:
    """A volunteer or an import."""

    handle: object
    permits: bool
    is_volunteer: bool
    blocked: bool = False


@dataclass(eq=False)
class Take:
    clip: Clip
    owner: Owner
    review: str  # accepted, pending, or the reason of its rejection

    @property
    def is_barred(self):
        return self.owner.blocked or self.review in ("child", "abuse")


class World:
    def __init__(self, chance, *, word, volunteer, organiser, move_clock, folder):
        self.chance, self.word, self.volunteer, self.staff = chance, word, volunteer, organiser
        self.move_clock, self.folder = move_clock, folder
        self.owners, self.takes = [], {}  # takes by their audio
        self.learnt = {}  # each model's audio
        self.taken_back = set()  # all audio that was ever erased or barred
        self.served = 0

    def pick(self, items):
        return [self.chance.choice(items)] if (items := list(items)) else []

    def a_volunteer(self):
        return self.pick(owner for owner in self.owners if owner.is_volunteer)

    def forget(self, gone):
        audio = {audio for audio, take in self.takes.items() if gone(take)}
        self.taken_back |= audio
        self.takes = {kept: take for kept, take in self.takes.items() if kept not in audio}

    def admin(self, model, action, pk):
        fields = {"action": action, "_selected_action": pk, "confirmed": ""}
        assert self.staff.post(f"/admin/corpus/{model}/", fields).status_code == 302

    def consent(self):
        permits = self.chance.random() < 0.8
        self.owners.append(owner := Owner(self.volunteer(may_publish=permits), permits, is_volunteer=True))
        self.add_take(owner, "accepted")

    def consent_again(self):
        for owner in self.a_volunteer():
            fields = {"adult": True, "version": 1, "language": "en", "code": owner.handle.code}
            assert owner.handle.call("POST", "/api/campaigns/akylay/consents", json.dumps(fields)).status_code == 201

    def record(self):
        for owner in self.a_volunteer():
            if not owner.blocked:
                self.add_take(owner, self.chance.choice(["accepted", "pending"]))

    def add_take(self, owner, review):
        clip = releases.record(owner.handle, review=review)
        self.takes[clip.sent] = Take(clip, owner, review)

    def review(self):
        for take in self.pick(self.takes.values()):
            decision = self.chance.choice(["accept", "accept", "noise", "child", "abuse"])
            self.staff.post(f"/admin/corpus/clip/{take.clip.pk}/decide/", {"decision": decision})
            if decision == "accept":
                take.review = take.review if take.owner.blocked else "accepted"
            elif decision != "noise" or take.review in ("accepted", "pending"):
                take.review = decision

    def block_or_unblock(self):
        for take in self.pick(self.takes.values()):
            take.owner.blocked = not take.owner.blocked
            self.admin("speaker", "block" if take.owner.blocked else "unblock", take.clip.speaker_id)
            for own in self.takes.values():
                if own.owner is take.owner and take.owner.blocked and own.review in ("accepted", "pending"):
                    own.review = "other"

    def import_audio(self):
        permits = self.chance.random() < 0.6
        origin = releases.import_takes(self.folder / f"s{self.chance.getrandbits(32)}", republish=permits, count=1)
        self.owners.append(owner := Owner(origin, permits, is_volunteer=False))
        self.takes[min(origin.sent)] = Take(origin.clips.get(), owner, "accepted")

    def change_permission(self):
        for owner in self.pick(self.owners):
            owner.permits = not owner.permits
            if owner.is_volunteer:
                owner.handle.as_owner("PATCH", "/api/mine", json.dumps({"may_publish": owner.permits}))
            else:
                releases.edit_import(owner.handle, republish=owner.permits)

    def export(self):
        releases.make_export(self.word)

    def publish(self):
        """A new export, or one from before."""
        for export in self.pick([releases.make_export(self.word), *Export.objects.filter(release=None)[1:2]]):
            self.admin("export", "publish", export.pk)

    def train(self):
        learnt = {
            audio: take.clip
            for audio, take in self.takes.items()
            if take.review == "accepted" and take.clip.split != "test" and self.chance.random() < 0.4
        }
        model = add_model(self.word, learnt.values())
        TrainedModel.objects.filter(pk=model.pk).update(number=1000 + len(self.learnt))  # it counts the models left
        self.learnt[model.pk] = set(learnt)

    def delete_a_clip(self):
        for take in self.pick(take for take in self.takes.values() if take.owner.is_volunteer):
            take.owner.handle.as_owner("DELETE", f"/api/mine/clips/{take.clip.uid}")
            self.forget(lambda other: other is take)  # noqa: B023

    def withdraw(self):
        for owner in self.pick(self.owners):
            if owner.is_volunteer:
                owner.handle.as_owner("DELETE", "/api/mine")
            else:
                self.staff.post(f"/admin/corpus/speaker/remove-import/{owner.handle.pk}/", {"confirmed": ""})
            self.owners.remove(owner)
            self.forget(lambda take: take.owner is owner)  # noqa: B023

    def expire_a_clip(self):
        for take in self.pick(take for take in self.takes.values() if take.owner.is_volunteer):
            ConsentText.objects.update(published_at=timezone.now() - RETENTION)
            Clip.objects.filter(pk=take.clip.pk).update(day=timezone.localdate() - RETENTION)
            releases.sweep()
            self.forget(lambda other: other is take)  # noqa: B023

    def wait_a_minute(self):
        self.move_clock(releases.A_MINUTE)
        releases.sweep()

    def wait_an_hour(self):
        self.move_clock(releases.PAST_UNDO)
        releases.sweep()
        barred = {audio for audio, take in self.takes.items() if take.is_barred}
        assert not any(self.learnt[pk] & barred for pk in TrainedModel.objects.values_list("pk", flat=True))

    def check(self, files):
        self.taken_back |= {audio for audio, take in self.takes.items() if take.is_barred}
        permitted = {audio for audio, take in self.takes.items() if take.owner.permits and not take.is_barred}
        for number in Export.objects.exclude(release=None).values_list("release", flat=True):
            public = releases.audio_in(number) or set()
            assert public <= permitted
            self.served += len(public)
        assert set(Clip.objects.all()) == {take.clip for take in self.takes.values()}
        assert {path.read_bytes() for path in files if path.suffix == ".wav"} == set(self.takes)
        models = set(TrainedModel.objects.values_list("pk", flat=True))
        for pk, audio in self.learnt.items():
            assert audio <= set(self.takes) if pk in models else audio & self.taken_back


ACTS = {
    World.consent: 4,
    World.consent_again: 1,
    World.record: 3,
    World.review: 4,
    World.block_or_unblock: 2,
    World.import_audio: 2,
    World.change_permission: 3,
    World.export: 1,
    World.publish: 4,
    World.train: 2,
    World.delete_a_clip: 1,
    World.withdraw: 2,
    World.expire_a_clip: 1,
    World.wait_a_minute: 3,
    World.wait_an_hour: 2,
}


@pytest.mark.parametrize("seed", range(3))
def test_nothing_is_public_without_permission_and_nothing_is_erased_unasked(
    seed, word, volunteer, organiser, move_clock, tmp_path, stored_files
):
    chance = random.Random(seed)
    world = World(chance, word=word, volunteer=volunteer, organiser=organiser, move_clock=move_clock, folder=tmp_path)
    opening = [World.consent] * 5 + [World.publish]
    for act in opening + chance.choices(list(ACTS), list(ACTS.values()), k=STEPS):
        print(act.__name__)  # shown if it fails
        act(world)
        world.check(stored_files())
    assert world.served > STEPS  # a site that serves nothing would pass all of the above
