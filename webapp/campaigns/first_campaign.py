"""The campaign that a new site starts with. Its Kyrgyz is model-written and not yet reviewed by a native speaker."""

from django.db import transaction

from kws.manifest import Source
from webapp.campaigns.consent import publish_trial_text
from webapp.campaigns.models import Campaign, WakeWord, word_slug
from webapp.campaigns.prompt_files import PromptRow, add_prompts

WORD = "Акылай"
_CONFUSABLES = "Алтынай калай чай лайк кулай асылай Бурулай Николай Чолпонай ылай Акылбек акыл"
_SENTENCES = (
    "Бүгүн күн абдан жылуу болду.",
    "Эртең менен базарга барабыз.",
    "Мага бир чыны чай куюп берчи.",
    "Балдар короодо ойноп жүрүшөт.",
    "Саат канча болуп калды?",
    "Акылдуу адам аз сүйлөйт.",
    "Жайында көлгө барып келдик.",
    "Терезени ачып койгулачы.",
    "Кечээ кечинде жамгыр жаап, көчөлөрдүн баары суу болуп калды.",
    "Дем алыш күнү үй-бүлөбүз менен тоого чыгып, таза абада эс алдык.",
    "Автобус кечигип калгандыктан, жумушка жөө барууга туура келди.",
    "Чоң энем неберелерине ар күнү кечинде кызыктуу жомок айтып берет.",
)


@transaction.atomic
def create_first_campaign() -> None:
    if Campaign.objects.exists():
        return
    word, _ = WakeWord.objects.get_or_create(slug=word_slug(WORD), defaults={"text": WORD, "language": "ky"})
    campaign = Campaign.objects.create(wake_word=word, title=WORD, slug=word.slug)
    publish_trial_text(campaign)
    add_prompts(campaign, [PromptRow(text, Source.CONFUSABLE) for text in _CONFUSABLES.split()])
    add_prompts(campaign, [PromptRow(text, Source.BASE_NEG) for text in _SENTENCES])
