"""Ordinary speech in a wake word's language, from the public data set FLEURS on the Hugging Face hub.

For each language and each of train, dev and test, the hub has `data/CODE/PART.tsv` (no header and no quoting: an id,
a file name, the transcript and more) and `data/CODE/audio/PART.tar.gz` with the files.
"""

import io
import os
import shutil
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from kws.audio import decode, duration_s, encode_wav
from kws.download import Download
from kws.errors import InputError
from kws.formats.shared.tar_streams import files_in
from kws.manifest import MANIFEST_NAME, Manifest, Recording, Segment, Source, Split
from kws.progress import Progress, Report
from kws.spelling import Match, match, words_of
from kws.splits import MAX_VALIDATION_BACKGROUND_SHARE

LICENCE = "CC-BY-4.0"
CREDIT = "FLEURS by Google (Conneau and others, 2022), https://huggingface.co/datasets/google/fleurs"
DEFAULT_HOURS = 5  # a third is held out, which leaves room above the hour on which a model is judged

_CODES = """
    af_za am_et ar_eg as_in ast_es az_az be_by bg_bg bn_in bs_ba ca_es ceb_ph ckb_iq cmn_hans_cn cs_cz cy_gb da_dk
    de_de el_gr en_us es_419 et_ee fa_ir ff_sn fi_fi fil_ph fr_fr ga_ie gl_es gu_in ha_ng he_il hi_in hr_hr hu_hu hy_am
    id_id ig_ng is_is it_it ja_jp jv_id ka_ge kam_ke kea_cv kk_kz km_kh kn_in ko_kr ky_kg lb_lu lg_ug ln_cd lo_la lt_lt
    luo_ke lv_lv mi_nz mk_mk ml_in mn_mn mr_in ms_my mt_mt my_mm nb_no ne_np nl_nl nso_za ny_mw oc_fr om_et or_in pa_in
    pl_pl ps_af pt_br ro_ro ru_ru sd_in sk_sk sl_si sn_zw so_so sr_rs sv_se sw_ke ta_in te_in tg_tj th_th tr_tr uk_ua
    umb_ao ur_pk uz_uz vi_vn wo_sn xh_za yo_ng yue_hant_hk zu_za
"""
_BY_LANGUAGE = {code.partition("_")[0]: code for code in _CODES.split()}
_BY_LANGUAGE |= {"zh": "cmn_hans_cn", "no": "nb_no", "tl": "fil_ph"}
# FLEURS names no speakers, but no speaker of its train part is in dev or test.
_PARTS = {Split.VALIDATION: ("dev", "test"), Split.TRAIN: ("train",)}
_MAX_FILE_BYTES = 50 << 20  # of a table or a sentence; the real ones are under a tenth of this
_PARTIAL = ".download"


def code_of(language: str) -> str | None:
    """FLEURS's name for a language such as `ky` or `en-gb`, if it has that language."""
    return _BY_LANGUAGE.get(language.strip().lower().replace("_", "-").partition("-")[0])


def fetch_speech(*, language: str, word: str, out: Path, hours: float = DEFAULT_HOURS, report: Report) -> Manifest:
    """Make `out` a data set of background speech in which nobody says `word`.

    Only as much is downloaded as the hours need. After an interruption, the same call goes on where that one stopped.
    """
    if not (code := code_of(language)):
        raise InputError(f"FLEURS has no speech in the language {language!r}. Give a code such as ky, ru or en.")
    if not words_of(word) or not hours > 0:
        raise InputError("Give a word with letters in it, and more than 0 hours.")
    if (out / MANIFEST_NAME).exists() and not (out / code).is_dir():
        raise InputError(f"{out} holds another data set. Name a new folder.")
    licence = out / "LICENCE"
    if licence.exists() and not licence.read_bytes().startswith(CREDIT.encode()):
        raise InputError(f"{out} holds a LICENCE file of its own. Name a new folder.")
    segments, total_s, wanted_s = [], 0.0, hours * 3600
    for split, limit_s in ((Split.VALIDATION, wanted_s * MAX_VALIDATION_BACKGROUND_SHARE), (Split.TRAIN, wanted_s)):
        for path, text in (each for part in _PARTS[split] for each in _sentences(code, part, word, out)):
            name = path.relative_to(out).as_posix()
            recording = Recording(name, path, f"FLEURS {code}", original_path=name)
            segments.append(Segment(name, recording, f"fleurs/{name}", Source.PODCAST, text, split=split))
            total_s += duration_s(path)
            report(Progress("Downloading speech", min(total_s / wanted_s, 1)))
            if total_s >= limit_s:
                break
    if not segments:
        raise InputError(f"FLEURS gave no speech without «{word}» in the language {language!r}.")
    manifest = Manifest.of(segments)
    manifest.write(out / MANIFEST_NAME)
    licence.write_text(f"{CREDIT}\nLicence: {LICENCE}\n", encoding="utf-8")
    shutil.rmtree(out / _PARTIAL, ignore_errors=True)
    return manifest


def _sentences(code: str, part: str, word: str, out: Path) -> Iterator[tuple[Path, str]]:
    """Each usable sentence's file and text: first those that are here already, then the rest as they arrive."""
    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    address, folder = f"{hub}/datasets/google/fleurs/resolve/main/data/{code}", out / code / part
    folder.mkdir(parents=True, exist_ok=True)
    with Download(f"{address}/{part}.tsv", out / _PARTIAL / f"{code}-{part}.tsv") as table:
        texts = _transcripts(table)
    wanted = {name: text for name, text in texts.items() if not _may_sound(word, text)}
    for name in sorted(wanted.keys() & {path.name for path in folder.iterdir()}):
        yield folder / name, wanted.pop(name)
    if not wanted:
        return
    with Download(f"{address}/audio/{part}.tar.gz", out / _PARTIAL / f"{code}-{part}.tar.gz") as archive:
        for name, content in _files(archive):
            if name in wanted and _store(content, folder / name):
                yield folder / name, wanted.pop(name)


def _transcripts(table: Download) -> dict[str, str]:
    lines = io.BufferedReader(table).read(_MAX_FILE_BYTES).decode("utf-8-sig", errors="replace").split("\n")
    rows = [line.split("\t") for line in lines]
    texts = {row[1]: row[2].strip() for row in rows if len(row) > 2 and row[1].endswith(".wav")}
    if not texts:
        table.discard()
        raise InputError(f"{table.url} is not a table of file names and transcripts.")
    return texts


def _may_sound(word: str, text: str) -> bool:
    """With an ending, as in «Акылайдын», the word is heard all the same. Without a transcript, we cannot tell."""
    plain_word, plain_text = " ".join(words_of(word)), " ".join(words_of(text))
    return not plain_text or match(text, word) is not Match.NO or f" {plain_word}" in f" {plain_text}"


def _files(archive: Download) -> Iterator[tuple[str, bytes]]:
    try:
        with tarfile.open(fileobj=archive, mode="r|gz") as tar:
            for name, content, size in files_in(tar):
                if size <= _MAX_FILE_BYTES:
                    yield PurePosixPath(name).name, content.read()
    except (tarfile.TarError, zlib.error, EOFError) as error:
        archive.discard()
        raise InputError(f"{archive.url} arrived damaged ({error}). Try again.") from error


def _store(content: bytes, path: Path) -> bool:
    """As 16-bit audio, in half the room. False if it is not audio."""
    try:
        samples = decode(io.BytesIO(content))
    except InputError:
        return False
    draft = path.with_name(f".{path.name}")
    draft.write_bytes(encode_wav(samples))
    draft.replace(path)
    return True
