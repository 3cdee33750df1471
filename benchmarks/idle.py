"""The memory of a site with nothing to do: python -m benchmarks.idle"""

import time
from pathlib import Path

from benchmarks.serving import new_site, usage

_SETTLING_S = 70  # every sweep has run by then

if __name__ == "__main__":
    with new_site() as parent:
        time.sleep(_SETTLING_S)
        children = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()
        megabytes = [usage(pid)[1] for pid in (parent, *map(int, children))]
    print(" + ".join(f"{each:.0f}" for each in megabytes), f"= {sum(megabytes):.0f} MB resident")
