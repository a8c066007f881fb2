"""Cron cases that are kept beside the repository, if they are there."""

from pathlib import Path

import pytest

_FOLDER = Path(__file__).resolve().parents[4] / "shared" / "cron"


def cron_cases(name):
    if not (_FOLDER / name).exists():
        pytest.skip(f"the optional case file {_FOLDER / name} is absent")
    return (_FOLDER / name).read_text(encoding="utf-8")
