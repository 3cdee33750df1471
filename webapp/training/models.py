from django.db import models
from django.utils.translation import gettext_lazy as _

from kws.card import ModelCard
from webapp.campaigns.models import WakeWord
from webapp.corpus.models import Clip
from webapp.jobs.models import Job


def int8_name(file_name: str) -> str:
    """In storage, beside a model: the copy that is judged and served."""
    return file_name.replace(".onnx", "-int8.onnx")


class TrainedModel(models.Model):
    wake_word = models.ForeignKey(WakeWord, models.PROTECT, "trained_models", verbose_name=_("wake word"))
    number = models.PositiveIntegerField(_("number"))
    job = models.ForeignKey(Job, models.SET_NULL, null=True)
    file_name = models.CharField(max_length=200)  # in storage
    card_json = models.TextField()  # as it is served: the organiser may have chosen another threshold than the file's
    clips = models.ManyToManyField(Clip, related_name="trained_models")  # exactly what it was trained and tuned on
    report = models.JSONField(default=dict)  # a clip's score is not here but in a `Mistake`, which goes with the clip
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    is_live = models.BooleanField(_("live"), default=False)
    went_live_at = models.DateTimeField(null=True)  # the latest of these among the others is where a rollback leads
    condemned_at = models.DateTimeField(null=True)  # one of its clips was erased: it is deleted once it is replaced

    class Meta:
        verbose_name = _("model")
        verbose_name_plural = _("models")
        ordering = ["-pk"]
        permissions = [("promote_trainedmodel", "Can put a model live")]
        constraints = [
            models.UniqueConstraint(fields=["wake_word", "number"], name="one_model_per_number"),
            models.UniqueConstraint(fields=["wake_word"], condition=models.Q(is_live=True), name="one_live_model"),
        ]

    def __str__(self) -> str:
        return f"{self.wake_word} {self.version}"

    @property
    def version(self) -> str:
        return f"v{self.number}"

    @property
    def card(self) -> ModelCard:
        return ModelCard.from_json(self.card_json)


class Mistake(models.Model):
    """One of a model's worst errors on validation."""

    model = models.ForeignKey(TrainedModel, models.CASCADE, related_name="mistakes")
    clip = models.ForeignKey(Clip, models.CASCADE, related_name="+")
    score = models.FloatField()
    time_s = models.FloatField(default=0)  # in background, where the false alarm is

    def __str__(self) -> str:
        return f"{self.clip} ({self.score:.2f})"


class HeldClips(models.Model):
    """The clips that one attempt at a retrain has taken."""

    claim = models.UUIDField(primary_key=True)  # the job's, during that attempt
    clip_ids = models.JSONField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.claim)
