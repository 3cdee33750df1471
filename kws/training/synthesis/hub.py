"""Downloading voices from the Hugging Face hub, through its cache."""

import io
from pathlib import Path
from typing import Any

from tqdm import tqdm

from kws.errors import InputError
from kws.progress import Progress, Report, gettext_noop


def download(repository: str, name: str, report: Report) -> Path:
    """A file that is in the cache is used without asking the hub."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache  # only the `train` extra has it

    class Reporter(tqdm):  # type: ignore[type-arg]
        def __init__(self, *, total: int | None = None, initial: int = 0, **style: Any) -> None:
            super().__init__(total=total, initial=initial, file=io.StringIO())

        def display(self, msg: str | None = None, pos: int | None = None) -> None:
            report(Progress(gettext_noop("Downloading voices"), min(1, self.n / self.total) if self.total else 0))

    if isinstance(cached := try_to_load_from_cache(repository, name), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(repository, name, tqdm_class=Reporter))
    except Exception as error:  # the client's errors and its HTTP library's have no other base class
        raise InputError(f"Cannot download {name} of {repository} from huggingface.co.") from error
