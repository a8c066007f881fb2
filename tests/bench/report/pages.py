"""Writes the figures into the manual, between `<!-- bench NAME -->` and `<!-- end -->`."""

import re
from collections.abc import Iterable
from pathlib import Path

from report.chart import draw_chart
from report.goals import GOALS, Comparison, compare, losses
from report.results import Result, Results, rounded, with_spread
from rows import OURS, ROWS, SCHEDULERS

PAGES = ["README.md", "docs/performance.md", "tests/bench/README.md"]
CHART = "docs/performance.svg"
BLOCK = re.compile(r"(<!-- bench (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
HEADLINES = [goal for goal in GOALS if goal.rival in SCHEDULERS and goal.rival != OURS]


def table(head: list[str], rows: Iterable[list[str]]) -> str:
    return "".join(f"| {' | '.join(cells)} |\n" for cells in [head, ["---"] * len(head), *rows])


def cells_of(each: Comparison) -> list[str]:
    return [each.goal.title, rounded(each.ours), f"{each.goal.rival}: {rounded(each.theirs)}"]


def goals_table(results: Results) -> str:
    return table(["figure", OURS, "beside", "times as good", "goal"], (
        [*cells_of(each), rounded(each.advantage), f"{each.goal.least:g}: {each.verdict}"]
        for each in compare(GOALS, results)))


def losses_table(results: Results) -> str:
    rows = [[f"`{each.goal.row}`", *cells_of(each)] for each in losses(results)]
    return table(["row", "figure", OURS, "the peer"], rows) if rows else "There is none.\n"


def headline_table(results: Results) -> str:
    def cells(row: str, figure: str) -> list[str]:
        medians = (results[row].median(figure, name) for name in SCHEDULERS)
        return ["" if median is None else rounded(median) for median in medians]

    return table(["", *SCHEDULERS], ([goal.title, *cells(goal.row, goal.figure)]
                                     for goal in HEADLINES))


def row_tables(result: Result) -> str:
    """Where there are rivals, the figures that only duewheel has get a table of their own."""
    shared = {figure: each for figure, each in result.samples.items() if len(each) > 1}
    own = {figure: each for figure, each in result.samples.items() if len(each) == 1}
    parts = [f"{result.heading}. Rounds: {result.rounds}.\n"]
    for samples in filter(None, [shared, own]):
        names = list({name: None for each in samples.values() for name in each})
        parts.append(table(["", *names], (
            [figure, *(with_spread(each[name]) if name in each else "" for name in names)]
            for figure, each in samples.items())))
    return "\n".join(parts)


def publish(results: Results, source: Path, target: Path) -> None:
    """The results hold every default row. Another row that has none keeps what the page says."""
    blocks = {name: row_tables(result) for name, result in results.items()} | {
        "setting": "".join(f"- {name}: {text}\n"
                           for name, text in results[next(iter(ROWS))].setting.items()),
        "goals": goals_table(results),
        "losses": losses_table(results),
        "headline": headline_table(results),
    }
    (target / CHART).parent.mkdir(exist_ok=True)
    (target / CHART).write_text(draw_chart(HEADLINES, results))
    for page in PAGES:
        (target / page).parent.mkdir(parents=True, exist_ok=True)
        (target / page).write_text(BLOCK.sub(
            lambda old: old[1] + blocks[old[2]] + old[3] if old[2] in blocks else old[0],
            (source / page).read_text()))
