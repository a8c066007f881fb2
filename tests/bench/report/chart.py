"""Draws duewheel beside its peers: a panel of bars for each figure, on a scale of its own."""

from html import escape

from report.goals import Goal
from report.results import Result, Results, rounded
from rows import OURS, SCHEDULERS

PANEL_WIDTH, PANEL_HEIGHT, COLUMNS, MARGIN = 400, 116, 2, 20
NAME_WIDTH, BAR_WIDTH, BAR_HEIGHT, BAR_PITCH = 80, 230, 17, 23


def draw_panel(goal: Goal, result: Result) -> list[str]:
    medians = {name: median for name in SCHEDULERS if (median := result.median(goal.figure, name))}
    better = "more" if goal.figure.endswith("/s") else "less"
    shapes = [f'<text y="12"><tspan font-weight="600">{escape(goal.title)}</tspan>'
              f'<tspan dx="6" font-size="11" fill="#59636e">{better} is better</tspan></text>']
    for place, (name, median) in enumerate(medians.items()):
        top = 24 + place * BAR_PITCH
        width = max(median / max(medians.values()) * BAR_WIDTH, 1)
        shapes += [
            f'<text y="{top + 13}">{name}</text>',
            f'<rect x="{NAME_WIDTH}" y="{top}" width="{width:.0f}" height="{BAR_HEIGHT}" rx="2" '
            f'fill="{"#0969da" if name == OURS else "#afb8c1"}"/>',
            f'<text x="{NAME_WIDTH + width + 6:.0f}" y="{top + 13}">{rounded(median)}</text>',
        ]
    return shapes


def draw_chart(goals: list[Goal], results: Results) -> str:
    width = COLUMNS * PANEL_WIDTH + MARGIN
    height = -(-len(goals) // COLUMNS) * PANEL_HEIGHT + MARGIN
    lines = [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
             'font-family="system-ui, sans-serif" font-size="13" fill="#1f2328">',
             "<title>duewheel beside its peers</title>",
             f'<rect width="{width}" height="{height}" rx="6" fill="#fff"/>']
    for place, goal in enumerate(goals):
        down, across = divmod(place, COLUMNS)
        lines += [f'<g transform="translate({MARGIN + across * PANEL_WIDTH} '
                  f'{MARGIN + down * PANEL_HEIGHT})">',
                  *draw_panel(goal, results[goal.row]), "</g>"]
    return "\n".join([*lines, "</svg>\n"])
