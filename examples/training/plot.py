"""Draws the loss as SVG."""

from math import log10
from statistics import fmean

WIDTH, HEIGHT, LEFT, TOP, RIGHT, BOTTOM = 760, 380, 60, 50, 735, 330
HIGHEST, LOWEST = 3.0, 0.01


def loss_plot(losses: dict[int, float], restarts: list[int]) -> str:
    last = max(losses)
    step = max(1, last // 140)

    def x(iteration: float) -> float:
        return LEFT + (RIGHT - LEFT) * iteration / last

    def y(loss: float) -> float:
        share = log10(HIGHEST / min(max(loss, LOWEST), HIGHEST)) / log10(HIGHEST / LOWEST)
        return TOP + (BOTTOM - TOP) * share

    def text(left: float, top: float, words: object, anchor: str = "middle") -> str:
        return f'<text x="{left:.0f}" y="{top:.0f}" text-anchor="{anchor}">{words}</text>'

    ordered = sorted(losses.items())
    groups = [ordered[start : start + step] for start in range(0, len(ordered), step)]
    points = (f"{x(it[-1][0]):.1f},{y(fmean(loss for _, loss in it)):.1f}" for it in groups)
    parts = [
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>',
        text(
            LEFT,
            28,
            f"Training loss. Each of the {len(restarts)} dashed lines is a kill -9",
            "start",
        ),
        *(f'<path d="M{LEFT} {y(it):.0f}H{RIGHT}" stroke="#ddd"/>' for it in (0.01, 0.1, 1)),
        *(text(LEFT - 8, y(it) + 4, it, "end") for it in (0.01, 0.1, 1)),
        *(text(x(last * it / 4), BOTTOM + 20, last * it // 4) for it in range(5)),
        text((LEFT + RIGHT) / 2, BOTTOM + 40, "Iteration"),
        *(
            f'<path d="M{x(it):.0f} {TOP}V{BOTTOM}" stroke="#c33" stroke-dasharray="4"/>'
            for it in restarts
        ),
        f'<polyline points="{" ".join(points)}" fill="none" stroke="#1a5fb4" stroke-width="2"/>',
    ]
    size = f'viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif" font-size="14"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{"".join(parts)}</svg>\n'
