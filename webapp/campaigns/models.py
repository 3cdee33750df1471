from anyascii import anyascii
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _

from kws.manifest import Source, source_of
from kws.spelling import same_word, words_of

MAX_CONFUSABLE_WORDS = 2  # anything longer is a sentence
_AROUND_A_WORD = " \t«»\"'“”„‘’.,!?"


def word_slug(text: str) -> str:
    """A wake word's name in addresses, the same in any letter case."""
    return slugify(anyascii(" ".join(words_of(text))))


class WakeWord(models.Model):
    text = models.CharField(_("wake word"), max_length=40, help_text=_("As volunteers should read it."))
    slug = models.SlugField(max_length=160, unique=True, editable=False)
    language = models.CharField(
        _("language"),
        max_length=12,
        default="ky",
    )
    pronunciations = models.TextField(
        _("pronunciations"),
        max_length=1000,
        blank=True,
        help_text=_("How synthetic voices should say the word: one variant a line, as a respelling or in IPA."),
    )
    retrain_after_clips = models.PositiveIntegerField(
        _("retrain after"),
        default=200,
        help_text=_("Retraining starts by itself after this many newly accepted recordings. 0 turns that off."),
    )

    class Meta:
        verbose_name = _("wake word")
        verbose_name_plural = _("wake words")
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.text

    @property
    def pronunciation_list(self) -> list[str]:
        return list(dict.fromkeys(line.strip() for line in self.pronunciations.splitlines() if line.strip()))

    def confusables(self) -> list[str]:
        """The similar words that its campaigns ask for."""
        prompts = Prompt.objects.filter(campaign__wake_word=self, source=Source.CONFUSABLE)
        return list(dict.fromkeys(prompts.values_list("text", flat=True)))

    def clean(self) -> None:
        self.text = " ".join(self.text.strip(_AROUND_A_WORD).split())
        stored = WakeWord.objects.filter(pk=self.pk).first()
        if stored and same_word(stored.text, self.text):
            return  # it keeps its addresses
        if stored and stored.is_in_use():
            raise ValidationError({"text": _("This word has consents, clips or models, so it must stay.")})
        self.slug = word_slug(self.text)
        if not self.slug:
            raise ValidationError({"text": _("A wake word needs letters.")})
        if WakeWord.objects.filter(slug=self.slug).exclude(pk=self.pk).exists():
            raise ValidationError({"text": _("This wake word, or one spelled much like it, exists already.")})

    def is_in_use(self) -> bool:
        uses = ("clips", "trained_models", "campaigns__consent_texts__consents")
        return any(WakeWord.objects.filter(pk=self.pk, **{f"{use}__isnull": False}).exists() for use in uses)


class Campaign(models.Model):
    wake_word = models.ForeignKey(WakeWord, models.PROTECT, related_name="campaigns", verbose_name=_("wake word"))
    title = models.CharField(_("title"), max_length=100)
    slug = models.SlugField(_("name in the link"), unique=True)
    target_speakers = models.PositiveIntegerField(_("speakers wanted"), default=100, validators=[MinValueValidator(1)])
    target_clips = models.PositiveIntegerField(_("recordings wanted"), default=2000, validators=[MinValueValidator(1)])
    opens_on = models.DateField(_("first day"), null=True, blank=True)
    closes_on = models.DateField(_("last day"), null=True, blank=True)

    class Meta:
        verbose_name = _("campaign")
        verbose_name_plural = _("campaigns")
        ordering = ["pk"]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(opens_on__lte=models.F("closes_on")),
                name="campaign_opens_before_it_closes",
                violation_error_message=_("The last day is before the first."),
            )
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("recorder", args=[self.slug])

    @property
    def link(self) -> str:
        return f"{settings.SITE_URL}{self.get_absolute_url()}"

    @property
    def is_open(self) -> bool:
        today = timezone.localdate()
        return (self.opens_on or today) <= today <= (self.closes_on or today)

    @property
    def consent_text(self) -> "ConsentText":
        return self.consent_texts.latest("version")


class FormerLink(models.Model):
    """A name that a campaign's link had before."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="former_links")
    slug = models.SlugField(unique=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.slug


class ConsentText(models.Model):
    """One published version of what volunteers agree to. It never changes: a change is a new version."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="consent_texts", verbose_name=_("campaign"))
    version = models.PositiveIntegerField(_("version"))
    operator = models.CharField(
        _("operator"), max_length=200, blank=True, help_text=_("The person or organisation that answers for the data.")
    )
    contact = models.CharField(
        _("contact"), max_length=200, blank=True, help_text=_("An e-mail address or phone number for volunteers.")
    )
    retention_months = models.PositiveSmallIntegerField(
        _("months that recordings are kept"), default=36, validators=[MinValueValidator(1), MaxValueValidator(600)]
    )
    wording_ky = models.TextField(_("text in Kyrgyz"), max_length=10_000)
    wording_ru = models.TextField(_("text in Russian"), max_length=10_000)
    wording_en = models.TextField(_("text in English"), max_length=10_000)
    confirmed = models.BooleanField(
        _("I have checked this wording"), default=False, help_text=_("Until then, the campaign is labelled a trial.")
    )
    published_at = models.DateTimeField(_("published"), auto_now_add=True)

    class Meta:
        verbose_name = _("consent text")
        verbose_name_plural = _("consent texts")
        constraints = [
            models.UniqueConstraint(fields=["campaign", "version"], name="one_consent_text_per_version"),
            models.CheckConstraint(
                condition=models.Q(confirmed=False) | ~(models.Q(operator="") | models.Q(contact="")),
                name="confirmed_consent_names_operator",
                violation_error_message=_("A confirmed text must name the operator and a contact."),
            ),
        ]

    def __str__(self) -> str:
        return f"{self.campaign}, v{self.version}"


class Prompt(models.Model):
    """Something to say that is not the wake word. The wake word itself is always asked for."""

    SOURCES = [(Source.CONFUSABLE.value, _("Similar word")), (Source.BASE_NEG.value, _("Other speech"))]

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="prompts")
    text = models.CharField(_("text"), max_length=120)
    source = models.CharField(_("kind"), max_length=12, choices=SOURCES, default=Source.CONFUSABLE.value)
    weight = models.FloatField(_("how often it is asked"), default=1, editable=False)

    class Meta:
        verbose_name = _("prompt")
        verbose_name_plural = _("prompts")
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["campaign", "text"], name="no_prompt_twice")]

    def __str__(self) -> str:
        return self.text

    def clean(self) -> None:
        campaign = getattr(self, "campaign", None)
        word = getattr(campaign, "wake_word", None)
        if word is None or self.source not in dict(self.SOURCES):
            return
        source = source_of(self.text, word.text, given=Source(self.source))
        if source is None:
            raise ValidationError({"text": _("This may hold the wake word, typed another way. Change it.")})
        if source is Source.POSITIVE:
            raise ValidationError({"text": _("This holds the wake word, so it cannot be an example of other speech.")})
