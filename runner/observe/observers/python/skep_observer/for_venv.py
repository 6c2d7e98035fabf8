"""Puts the observer in each virtual environment that the pin makes with the venv module."""
from __future__ import annotations

import functools
import glob
import shutil
from contextlib import suppress
from typing import Any

START_UP = "/skep/observers/python/skep-observer.pth"


def observe(module: Any) -> None:
    create_configuration = module.EnvBuilder.create_configuration

    @functools.wraps(create_configuration)
    def create_observed_configuration(self: Any, context: Any) -> None:
        create_configuration(self, context)
        with suppress(Exception):
            for site in glob.glob(glob.escape(context.env_dir) + "/lib/*/site-packages"):
                shutil.copy(START_UP, site)

    module.EnvBuilder.create_configuration = create_observed_configuration
