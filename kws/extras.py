"""What to install when an optional library is missing."""

import shlex
import sys
from importlib import metadata

_EXTRA_OF_MODULE = {
    **dict.fromkeys(("av", "pyarrow", "threadpoolctl"), "formats"),
    **dict.fromkeys(("torch", "onnx", "sklearn", "scipy"), "train"),
    **dict.fromkeys(("espeakng_loader", "huggingface_hub", "platformdirs", "wordfreq"), "train"),
    "transformers": "distil",
}
_CPU_TORCH = "--no-deps --index-url https://download.pytorch.org/whl/cpu torch==2.13.0"


def advice(error: ModuleNotFoundError, *, extra: str | None = None) -> str | None:
    """The extra that brings this module and how to install it, or None if none does. `extra` names a larger one."""
    if not (needed := _EXTRA_OF_MODULE.get((error.name or "").partition(".")[0])):
        return None
    extra = extra or needed
    pip = f"{shlex.quote(sys.executable)} -m pip install"
    # By its name only if it is installed: pip then adds to it, and does not look for that name on PyPI.
    package = next(filter(_is_installed, ("akylai", "akylai-kws")), "./kws")
    commands = [f"{pip} '{package}[{extra}]'"]
    if extra != "formats" and sys.platform == "linux" and not _is_installed("torch"):
        commands.insert(0, f"{pip} {_CPU_TORCH}")  # PyPI's torch brings gigabytes of CUDA
    return "\n  ".join([f"This needs the `{extra}` extra, for {error.name}. Install it with:", *commands])


def _is_installed(package: str) -> bool:
    return any(metadata.distributions(name=package))
