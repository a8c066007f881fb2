"""Measures each row in several rounds, and prints medians and spread. Run it with scripts/bench."""

import argparse
import os
import statistics
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from duewheel import Duewheel
from rows import ROWS, Figures, Row, Trial
from system import BenchError, System
from tools import Tools

SystemMaker = Callable[[Tools, Path], System]
# For each figure and each contender, one value from each round.
Samples = dict[str, dict[str, list[float]]]

# The others are compared with the first.
SYSTEMS: dict[str, SystemMaker] = {"duewheel": Duewheel}
TINY_COUNT = 300


def measure_system(row: Row, make: SystemMaker, trial: Trial) -> Figures:
    system = make(trial.tools, trial.folder)
    try:
        system.start()
        return row.measure(system, trial)
    finally:
        system.stop()


def measure_row(row: Row, count: int, options: argparse.Namespace) -> Samples:
    """Contenders take turns within each round, so that a noisy minute falls on all of them."""
    contenders: dict[str, Callable[[Trial], Figures]] = {
        name: partial(measure_system, row, make) for name, make in SYSTEMS.items()}
    if row.floor:
        contenders["floor"] = row.floor
    samples: Samples = defaultdict(lambda: defaultdict(list))
    for _ in range(options.rounds):
        for name, measure in contenders.items():
            with TemporaryDirectory(prefix="bench-", dir=options.dir or options.build) as folder:
                figures = measure(Trial(Tools(options.build), Path(folder), count))
            for figure, value in figures.items():
                samples[figure][name].append(value)
    return samples


def rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.2f}"


def print_samples(samples: Samples) -> None:
    for figure, contenders in samples.items():
        ours = next(iter(contenders))
        for name, values in contenders.items():
            median = statistics.median(values)
            line = (f"  {figure:<30} {name:<10} {rounded(median):>9}"
                    f"  ({rounded(min(values))} to {rounded(max(values))})")
            if name != ours:
                line += f"  {ours} is at {statistics.median(contenders[ours]) / median:.2f} x this"
            print(line, flush=True)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench", formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="rows:\n" + "\n".join(
            f"  {name:<10} {row.count:,} {row.title}" for name, row in ROWS.items()))
    parser.add_argument("rows", nargs="*", metavar="ROW", help="the rows to run (default: all)")
    parser.add_argument("--rounds", type=int, help="how often to run each (default: 3)")
    parser.add_argument("--tiny", action="store_true",
                        help=f"one round of {TINY_COUNT} jobs, to check that it all works")
    parser.add_argument("--dir", type=Path,
                        help="a folder on the disk to measure (default: the build's)")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.rounds is None:
        options.rounds = 1 if options.tiny else 3
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if options.dir and not options.dir.is_dir():
        parser.error(f"--dir must be a folder that exists, and {options.dir} is not")
    if unknown := [name for name in options.rows if name not in ROWS]:
        parser.error(f"there is no row {unknown[0]!r}; choose from {', '.join(ROWS)}")
    return options


def main() -> None:
    options = parse_options()
    print(f"Median (lowest to highest); rounds: {options.rounds}; "
          f"cores: {len(os.sched_getaffinity(0))}; load before: {os.getloadavg()[0]:.1f}")
    for name in options.rows or ROWS:
        row = ROWS[name]
        count = TINY_COUNT if options.tiny else row.count
        print(f"\n{name}: {count:,} {row.title}", flush=True)
        try:
            print_samples(measure_row(row, count, options))
        except (BenchError, subprocess.SubprocessError) as error:
            sys.exit(f"The row {name} failed: {error}")


if __name__ == "__main__":
    main()
