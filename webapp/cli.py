"""The `akylai` command."""

import os
import sys

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line
from django.db import Error as DatabaseError

# Django's own list has forty commands, most of them of no use to an organiser.
_HELP = """usage: akylai COMMAND [--help]

  serve           Run the site, its workers and its scheduler
  import_audio    Add a data set, or background speech or noise
  fetch_speech    Download ordinary speech in a wake word's language, as background
  retrain         Train a new model on the accepted clips
  export_audio    Write the clips as a data set
  backup          Save the whole site as one archive
  restore         Make a new site from such an archive
  verify          Check the stored files against the database
  health          Say which parts of the site work
  confirm_date    Let recordings expire again, after a long pause or a jump of the clock
  changepassword  Set a staff member's password

AKYLAI_DATA names the data folder. `akylai help --commands` lists Django's commands too."""


def use_site_settings() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "webapp.settings")


def main() -> None:
    if sys.argv[1:] in ([], ["help"], ["--help"], ["-h"]):
        print(_HELP)
        return
    use_site_settings()
    os.umask(0o077)  # voices are personal data
    # NumPy's threads only spin on arrays as small as ours. Torch has its own, and keeps them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        execute_from_command_line(["akylai", *sys.argv[1:]])
    except ImproperlyConfigured as error:
        sys.exit(f"akylai: {error}")
    except DatabaseError as error:
        sys.exit(f"akylai: the database failed: {error}\nAre AKYLAI_DATA and DATABASE_URL those of the site?")
    except KeyboardInterrupt:
        sys.exit(130)
