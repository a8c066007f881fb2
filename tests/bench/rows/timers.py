"""The timer wheel alone."""

from rows.row import Figures, Trial


def timers(structure: str, trial: Trial) -> Figures:
    arm, cancel, expire = trial.tools.run("wheel", structure, trial.count)
    half = trial.count / 2
    return {"ns to arm": arm / trial.count * 1e9, "ns to cancel": cancel / half * 1e9,
            "ns to expire": expire / half * 1e9}
