"""Lets `dagster asset …` work in a study folder with nothing exported.

Dagster reads its options before it reads `.env`, so no file in the study can name our module.
`fnirs_pain.pth` calls this as Python starts. It acts only on that command, and only in a study.
"""

import os
import sys
from pathlib import Path

from fnirs_assets.home import MODULE, PACKAGES, environment, find_study, prepare_home

POINTERS = ("-f", "-m", "--python-file", "--module-name", "--package-name")


def prepare() -> None:
    at = sys.orig_argv.index("asset")
    if Path(sys.orig_argv[at - 1]).stem != "dagster":
        return
    study, options = find_study(), sys.orig_argv[at:]
    chosen = "FNIRS_STUDY" in os.environ or Path.cwd() in (study, PACKAGES)
    pointed = any(option.startswith(POINTERS) for option in options)
    if not chosen or not (study / "study.toml").is_file():
        return
    if pointed and MODULE not in " ".join(options):
        return
    prepare_home(study)
    os.environ.update(environment(study))
    os.environ["DAGSTER_MODULE_NAME"] = MODULE
    # Dagster would put the study on the import path, and a study must run no code.
    os.environ["DAGSTER_WORKING_DIRECTORY"] = str(PACKAGES)
