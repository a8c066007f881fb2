"""How long the dashboard's pages take in Chromium, which tests/browser/scale.js drives."""

import json
import os
import subprocess
from pathlib import Path

from rows.row import Rounds, Trial

DRIVER = Path(__file__).parents[2] / "browser" / "scale.js"
BROWSER = "in Chromium"
ROUNDS = 3


def pages(trial: Trial) -> Rounds:
    """Several rounds share one filling of the store."""
    while True:
        output = subprocess.check_output(
            ["node", str(DRIVER), "0", str(trial.count), str(ROUNDS)],
            env={**os.environ, "DUEWHEEL_BINARY": str(trial.tools.duewheel)})
        for times in map(json.loads, output.splitlines()):
            through_all = times["link"].pop("search through all")
            yield {
                "runs/s meanwhile": times["runs/s"],
                "the slowest page after a link, ms": max(times["link"].values()),
                "the end of a search through all after a link, ms": through_all,
                **{f"{page}, after a reload, ms": ms for page, ms in times["reload"].items()},
            }
